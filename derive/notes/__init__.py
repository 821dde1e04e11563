"""Many problems in one handout."""
