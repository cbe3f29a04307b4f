"""Tables and text files as people save them, and CSV files that are safe for them to open."""

from multiref_compass.files.sheets.reading import Row, Sheet, read_sheet
from multiref_compass.files.sheets.text import neutralise, read_text, restore, write_csv

__all__ = ["Row", "Sheet", "neutralise", "read_sheet", "read_text", "restore", "write_csv"]
