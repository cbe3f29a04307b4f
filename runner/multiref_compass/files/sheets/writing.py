"""Writes CSV files that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from metric_tools.storage.store import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SUSPECT = frozenset({*_FORMULA_STARTS, "'"})  # spares most cells a call


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """UTF-8 and CRLF, written atomically. None is an empty cell; only text is neutralised."""
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(map(neutralise, header))
        writer.writerows(
            [neutralise(c) if isinstance(c, str) and c[:1] in _SUSPECT else c for c in row]
            for row in rows
        )


def neutralise(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def restore(cell: str) -> str:
    """Undoes `neutralise`."""
    return cell[1:] if cell[:1] == "'" and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
