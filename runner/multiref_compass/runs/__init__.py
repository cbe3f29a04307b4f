"""Run folders: the stored record of a run, and the folder that holds it."""
