"""`rate`: a blind page on which people rate a run's clips. `ranking/label_files.py` reads it."""
