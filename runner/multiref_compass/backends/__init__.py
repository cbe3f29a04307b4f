"""What answers each metric: its program, method, options, judge and price."""
