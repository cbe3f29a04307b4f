"""A job's tasks, and the keys under which their results are cached."""
