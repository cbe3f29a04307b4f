"""The act of running: a job is prepared, executed and recorded."""
