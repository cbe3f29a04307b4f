"""Answers a job's tasks, from the cache or by workers."""
