"""Formulas as they are written: the tree, its readers, its printers and its value."""
