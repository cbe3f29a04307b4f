"""Reads a table from a CSV, TSV or .xlsx file. Every cell is text, as it was typed."""

import csv
import difflib
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets.text import decode, read_bytes
from multiref_compass.files.sheets.writing import restore

MAX_ROWS = 500_000
HEADER_SEARCH_ROWS = 20  # a title and notes may stand above the header

NumberedCells = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # one for each column


@dataclass(frozen=True)
class Sheet:
    columns: list[str]  # lower case, with underscores for spaces
    rows: list[Row]


def read_sheet(path: Path, required_columns: Sequence[str]) -> Sheet:
    """The table under the first row that names all the required columns."""
    required = {column_name(column) for column in required_columns}
    closest: list[str] = []
    for reading in _readings(path):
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
    missing = [name for name in required_columns if column_name(name) not in closest]
    hints = [f"no column '{name}'{did_you_mean(name, closest)}" for name in missing]
    raise InputError(f"{path}: {'; '.join(hints)}")


def column_name(cell: str) -> str:
    return "_".join(cell.lower().split())


def did_you_mean(word: str, candidates: Iterable[str], cutoff: float = 0.6) -> str:
    close = difflib.get_close_matches(word, list(candidates), 1, cutoff)
    return f" (did you mean '{close[0]}'?)" if close else ""


def _readings(path: Path) -> Iterator[Iterator[NumberedCells]]:
    """Each way in which the file might hold a table."""
    content = read_bytes(path)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or locked Excel file; save it as .xlsx or CSV UTF-8")
    if content.startswith(b"PK\x03\x04"):
        from multiref_compass.files.sheets.workbook import worksheets

        yield from worksheets(content, path)
        return
    text = decode(content, path)
    del content
    for delimiter in ",;\t|":
        yield _csv_rows(text, delimiter, path)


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
