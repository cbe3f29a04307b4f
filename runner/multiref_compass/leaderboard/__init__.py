"""A run folder's tables (docs/outputs.md), each a pure function of the stored record."""

from multiref_compass.leaderboard.terminal import closing_table
from multiref_compass.leaderboard.writing import write_tables

__all__ = ["closing_table", "write_tables"]
