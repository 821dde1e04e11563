"""Seeded samples, and whether a written statement holds on them."""
