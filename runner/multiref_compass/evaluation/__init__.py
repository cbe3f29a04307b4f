"""Runs a job into a run folder, and merges the folders of shards."""
