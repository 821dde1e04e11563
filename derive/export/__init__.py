"""Steps to documents."""
