"""Run folders: the stored record of a run, and the tables made from it."""
