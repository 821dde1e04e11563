"""From a derivation and data to numbers."""
