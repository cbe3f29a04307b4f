"""`rate` and `agreement`: blind ratings of a run, and how far each metric agrees with them."""
