"""From a document to clauses: its mathematics, cut at relations, with the words around it."""
