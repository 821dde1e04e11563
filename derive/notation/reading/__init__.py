"""Text to formulas. It consumes all of the text or refuses."""
