"""Whether one link of a chain is true, by the kind of statement that it is."""
