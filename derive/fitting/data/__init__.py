"""From files, lists and data frames to checked columns of numbers."""
