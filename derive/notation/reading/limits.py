"""Bounds on input. They lie far above real use, and keep every later stage quick."""

LONGEST_TEXT = 20_000
DEEPEST_NESTING = 40
MOST_DIGITS = 60
LARGEST_NUMBER = 1e300
LARGEST_EXPONENT = 10_000
MOST_SYMBOLS = 100
MOST_PARTS = 300
"""Terms of one sum, factors of one product, pieces of a case split, or conditions."""
