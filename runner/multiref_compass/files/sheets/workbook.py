"""Reads the worksheets of an .xlsx file as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl

from multiref_compass.errors import InputError
from multiref_compass.files.sheets.text import MAX_BYTES

LAST_ROW = 2**20  # that Excel has
MAX_CELLS = 20_000_000  # rows times columns, of those that hold anything
MAX_SPANNED = 10 * MAX_CELLS  # with the absent ones that openpyxl makes up, left of a row's last
MAX_PACKING = 250  # real sheets unpack to some tens of times their size
SMALL_BYTES = 4 * 2**20  # unpacked; so little may be packed however tightly
_PLACE = re.compile(rb"""<(?:\w+:)?(?:row|c)\s[^<>]*?\br=["']([A-Z]*)(\d+)""")  # of a row or cell

Rows = dict[int, dict[int, str]]  # by row and column, less the empty ones


def worksheets(content: bytes, path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Blank rows and columns are left out. A sheet is read to its end, where its checksum is."""
    limit = min(MAX_BYTES, max(SMALL_BYTES, MAX_PACKING * len(content)))
    with _refusing_damage(path):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise InputError(f"{path} unpacks to more than the limit of {limit >> 20} MB")
            for name in archive.namelist():
                if re.search(r"worksheets/[^/]+\.xml$", name):
                    _check_order(archive.read(name), path)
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


def _check_order(sheet: bytes, path: Path) -> None:
    """openpyxl passes over a row or a cell that is out of order, with no word."""
    row, column = 0, b""
    for letters, digits in map(re.Match.groups, _PLACE.finditer(sheet)):
        if letters and (len(letters), letters) <= (len(column), column):
            raise ValueError(f"the cells of row {row} are out of order")
        if not letters and int(digits) > LAST_ROW:
            raise InputError(f"{path} has a row {int(digits)}, past the limit of {LAST_ROW}")
        if not letters and int(digits) <= row:
            raise ValueError(f"row {int(digits)} follows row {row}")
        row, column = row if letters else int(digits), letters


def _filled_rows(sheet: Any, path: Path) -> Rows:
    rows: Rows = {}
    spanned = 0
    sheet.reset_dimensions()  # a stated size may be too small, and would pad every row
    for number, cells in enumerate(sheet.iter_rows(), 1):
        spanned += len(cells)
        if number > LAST_ROW or spanned > MAX_SPANNED:
            raise InputError(f"{path} spans more than {LAST_ROW} rows or {MAX_SPANNED} cells")
        row = {cell.column: _as_shown(cell) for cell in cells if cell.value is not None}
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
