"""A person's working, from document to statements to marks."""
