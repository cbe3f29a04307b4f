"""Pure functions of arrays: intervals, tests and the rank rule."""
