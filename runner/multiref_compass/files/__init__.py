"""Users' files: their tables, their text and their hashes."""
