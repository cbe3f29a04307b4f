"""Reads a table from CSV, TSV, .xlsx, JSON or Parquet. Every cell is text, as it was typed."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from metric_tools.media.container import LFS_CURE, LFS_POINTER
from multiref_compass.errors import InputError, did_you_mean, refuse
from multiref_compass.files.sheets import records
from multiref_compass.files.sheets.text import decode, read_bytes, restore

MAX_ROWS = 500_000
HEADER_SEARCH_ROWS = 20  # a title and notes may stand above the header

# Also under a comment or a Markdown fence, so that the message is about JSON.
_JSON = re.compile(r"""\s*+(?>((```|#|//).*\n\s*+)*)((\[\s*)?\{\s*["'}]|\[\s*\]\s*$)""")

NumberedCells = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet shows it; records are counted from 1
    cells: dict[str, str]  # one for each column


@dataclass(frozen=True)
class Sheet:
    columns: list[str]  # lower case, with underscores for spaces
    rows: list[Row]


def read_sheet(path: Path, required_columns: Sequence[str], encoding: str | None = None) -> Sheet:
    """The table under the first row that names all the required columns."""
    content = read_bytes(path)
    if content.startswith(LFS_POINTER):
        raise InputError(f"{path}: {LFS_CURE}")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or locked Excel file; save it as .xlsx or CSV UTF-8")
    if content.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        raise InputError(f"{path} is an Arrow file; save it as Parquet, JSON Lines or CSV")
    if content.startswith(b"PAR1\x15"):
        return typed_sheet(records.parquet_columns(content, path, MAX_ROWS), path, required_columns)
    if content.startswith(b"PK\x03\x04"):
        from multiref_compass.files.sheets.workbook import worksheets

        return _first_table(worksheets(content, path), path, required_columns)
    text = decode(content, path, encoding)
    del content
    if _JSON.match(text):
        return typed_sheet(records.json_columns(text, path, MAX_ROWS), path, required_columns)
    readings = (_csv_rows(text, delimiter, path) for delimiter in ",;\t|")
    return _first_table(readings, path, required_columns)


def typed_sheet(columns: records.Columns, source: Path, required_columns: Sequence[str]) -> Sheet:
    """Keys that differ only as a header may, such as in case, are one column."""
    cells: dict[str, list[str]] = {}
    for typed, values in columns:
        name, new = column_name(typed), list(records.cells_of(values))
        old = cells.setdefault(name, new)
        if old is not new:
            if any(map(all, zip(old, new, strict=True))):
                raise InputError(f"{source}: the column '{name}' appears twice")
            cells[name] = [first or second for first, second in zip(old, new, strict=True)]
    cells.pop("", None)
    if not cells:
        raise InputError(f"{source}: it has no rows")
    if not {column_name(column) for column in required_columns} <= cells.keys():
        raise _lacks_columns(source, required_columns, list(cells))
    rows = enumerate(zip(*cells.values(), strict=True), 1)
    filled = ((number, row) for number, row in rows if any(map(str.strip, row)))
    return Sheet(list(cells), [Row(n, dict(zip(cells, row, strict=True))) for n, row in filled])


def _first_table(
    readings: Iterable[Iterator[NumberedCells]], path: Path, required_columns: Sequence[str]
) -> Sheet:
    """Each reading is a way in which the file might hold a table."""
    required = {column_name(column) for column in required_columns}
    closest: list[str] = []
    for reading in readings:
        try:
            for _, cells in itertools.islice(reading, HEADER_SEARCH_ROWS):
                columns = [column_name(restore(cell)) for cell in cells]
                if required <= set(columns) and any(columns):
                    break
                closest = max(closest, columns, key=lambda c: (len(required & set(c)), len(c)))
            else:
                continue
        except InputError:  # under another delimiter, the quoting may be sound
            continue
        return Sheet([column for column in columns if column], _rows(path, columns, reading))
    if not any(closest):
        raise InputError(f"{path} has no header; it needs {', '.join(required_columns)}")
    raise _lacks_columns(path, required_columns, closest)


def _lacks_columns(path: Path, required_columns: Sequence[str], found: list[str]) -> InputError:
    missing = [name for name in required_columns if column_name(name) not in found]
    hints = [f"no column '{name}'{did_you_mean(name, found)}" for name in missing]
    return InputError(f"{path}: {'; '.join(hints)}")


def column_name(cell: str) -> str:
    return "_".join(cell.lower().split())


def number_in(cell: str) -> float | None:
    """None unless it is finite."""
    try:
        value = float(cell.replace(",", "."))  # as a spreadsheet in many countries saves it
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _csv_rows(text: str, delimiter: str, path: Path) -> Iterator[NumberedCells]:
    # Where the first line pads its delimiters, a space may stand before an opening quote.
    first_line = text[:4096].partition("\n")[0]
    padded = first_line.count(f"{delimiter} ") == first_line.count(delimiter) > 0
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell has over {csv.field_size_limit()} characters, or a quote is not closed"
        else:
            cause = "a quote is out of place; put the cell in quotes, and double those inside it"
        raise InputError(f"{path}, row {number + 1}: {cause}") from None


def _rows(path: Path, columns: list[str], reading: Iterator[NumberedCells]) -> list[Row]:
    named = [column for column in columns if column]
    problems = [f"the column '{c}' appears twice" for c in set(named) if named.count(c) > 1]
    width = columns.index(named[-1]) + 1
    rows: list[Row] = []
    for number, cells in reading:
        if not any(cell.strip() for cell in cells):
            continue
        if all(column_name(cell) == name for cell, name in zip(cells, columns, strict=False)):
            continue  # the header again, where files were joined
        if len(rows) + len(problems) >= MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS} rows; split it")
        if any(re.search(r"\S", cell) for cell in cells[width:]):
            problems.append(f"row {number} has more cells than the header; is a cell unquoted?")
        filled = itertools.chain(map(restore, cells), itertools.repeat(""))
        rows.append(Row(number, {c: cell for c, cell in zip(columns, filled, strict=False) if c}))
    refuse(path, problems)
    return rows
