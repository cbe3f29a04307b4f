"""A run folder's tables (docs/outputs.md), each a pure function of the stored record."""

from multiref_compass.tables.run import write_tables
from multiref_compass.tables.terminal import closing_table

__all__ = ["closing_table", "write_tables"]
