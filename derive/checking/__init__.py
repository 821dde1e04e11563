"""A person's working, from document to statements to marks. `working.py` is the way in."""
