"""The metrics, and what answers each: its program, method, options, judge and price."""
