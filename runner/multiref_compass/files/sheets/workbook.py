"""Reads the worksheets of an .xlsx file as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl

from multiref_compass.errors import InputError
from multiref_compass.files.sheets.text import MAX_BYTES


def worksheets(content: bytes, path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path} is damaged or not an .xlsx file ({error})") from None
    for worksheet in workbook.worksheets:
        sheet: Any = worksheet
        sheet.reset_dimensions()  # some writers declare too few rows
        yield enumerate(([_as_shown(cell) for cell in row] for row in sheet.iter_rows()), 1)


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if type(value) in (int, float) and value == int(value):
        # An id typed as 007 is stored as 7 with the format "000".
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 1
        return f"{int(value):0{digits}d}"
    return str(value).replace("_x000D_", "").replace("\r\n", "\n")
