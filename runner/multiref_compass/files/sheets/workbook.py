"""Reads the worksheets of an .xlsx file as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import WorkSheetParser

from multiref_compass.errors import InputError
from multiref_compass.files.sheets.text import MAX_BYTES

LAST_ROW = 2**20  # that Excel has
MAX_CELLS = 20_000_000  # rows times columns, of those that hold anything
MAX_PACKING = 250  # real sheets unpack to some tens of times their size
SMALL_BYTES = 4 * 2**20  # unpacked; so little may be packed however tightly

Rows = dict[int, dict[int, str]]  # by row and column, less the empty ones


def worksheets(content: bytes, path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Blank rows and columns are left out. A sheet is read to its end, where its checksum is."""
    limit = min(MAX_BYTES, max(SMALL_BYTES, MAX_PACKING * len(content)))
    with _refusing_damage(path):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise InputError(f"{path} unpacks to more than the limit of {limit >> 20} MB")
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        with _refusing_damage(path):
            rows = _filled_rows(sheet, path)
        yield _side_by_side(rows, path)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each raise many kinds
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is damaged or not an .xlsx file ({cause})") from None


def _filled_rows(sheet: Any, path: Path) -> Rows:
    """By openpyxl's parser, since its `iter_rows` makes up every cell and row that is absent."""
    book, last = sheet.parent, 0
    rows: Rows = {}
    with sheet._get_source() as source:
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        parser = WorkSheetParser(source, sheet._shared_strings, True, book.epoch, **formats)
        for number, cells in parser.parse():
            if number > LAST_ROW:
                raise InputError(f"{path} has a row {number}, past the limit of {LAST_ROW}")
            if number <= last:
                raise ValueError(f"row {number} follows row {last}")
            last = number
            filled = (ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None)
            row = {cell.column: _as_shown(cell) for cell in filled}
            if any(map(str.strip, row.values())):
                rows[number] = row
    return rows


def _side_by_side(rows: Rows, path: Path) -> Iterator[tuple[int, list[str]]]:
    columns = sorted({c for row in rows.values() for c, text in row.items() if text.strip()})
    if len(rows) * len(columns) > MAX_CELLS:
        raise InputError(f"{path} has more than the limit of {MAX_CELLS} cells; split it")
    return ((number, [row.get(c, "") for c in columns]) for number, row in rows.items())


def _as_shown(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float) and value == int(value):
        # An id typed as 007 is stored as 7 with the format "000".
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 1
        return f"{int(value):0{digits}d}"
    return str(value).replace("_x000D_", "").replace("\r\n", "\n")
