"""`gate`: scores a candidate against a stored baseline, only until the verdict is certain."""
