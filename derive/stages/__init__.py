"""The stages of a derivation. Each returns steps."""
