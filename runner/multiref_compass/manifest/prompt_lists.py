"""Reads the prompts for `manifest`: a table, a JSON object of ids and texts, or a line each."""

import re
from pathlib import Path

from multiref_compass.errors import InputError, did_you_mean
from multiref_compass.files.sheets import Row, read_sheet, read_text
from multiref_compass.files.sheets.records import parse_records

_HEADER = re.compile(r"""(^|[,;\t|])\s*"?prompt"?\s*($|[,;\t|:])""", re.IGNORECASE)


def read_prompts(path: Path, encoding: str) -> list[Row]:
    """Each has a sample_id and a prompt. Prompts without ids are called prompt-1 and so on."""
    rows = _lines(path, encoding) or _table(path, encoding)
    return [
        Row(row.number, {"sample_id": f"prompt-{place}"} | row.cells)
        for place, row in enumerate(rows, 1)
    ]


def _lines(path: Path, encoding: str) -> list[Row]:
    """Empty for a table, which may be saved as .txt too."""
    lines = read_text(path, encoding=encoding).split("\n") if path.suffix.lower() == ".txt" else []
    if any(map(_HEADER.search, lines)):
        return []
    return [Row(n, {"prompt": line.strip()}) for n, line in enumerate(lines, 1) if line.strip()]


def _table(path: Path, encoding: str) -> list[Row]:
    try:
        sheet = read_sheet(path, ["prompt"], encoding)
    except InputError:
        if rows := _by_id(path, encoding):
            return rows
        raise
    if "sample_id" not in sheet.columns:
        for column in sheet.columns:
            if re.search("(^|_)id$", column) or did_you_mean(column, ["sample_id"], cutoff=0.7):
                raise InputError(f"{path}: no column 'sample_id'; if '{column}' is it, rename it")
    return sheet.rows


def _by_id(path: Path, encoding: str) -> list[Row]:
    is_json = path.suffix.lower() == ".json"
    found = (
        [r for _, r in parse_records(read_text(path, encoding=encoding), path)] if is_json else []
    )
    texts = found[0] if len(found) == 1 and isinstance(found[0], dict) else {}
    if "sample_id" in texts or not all(isinstance(text, str) for text in texts.values()):
        return []
    return [Row(n, {"sample_id": k, "prompt": v}) for n, (k, v) in enumerate(texts.items(), 1)]
