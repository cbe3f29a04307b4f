"""Turns a manifest into samples, or lists everything that is wrong with it."""

import json
import os
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from multiref_compass.console import warn
from multiref_compass.errors import refuse
from multiref_compass.files.sheets import Row, read_sheet, write_csv
from multiref_compass.files.sheets.reading import did_you_mean
from multiref_compass.manifest.sample import COLUMNS, OPTIONAL_COLUMNS, ORIGINAL_COLUMNS, Sample
from multiref_compass.manifest.spoken_lines import read_spoken_lines

REQUIRED = ("sample_id", "model_name", "prompt")
TRUE = ("true", "1", "1.0", "yes", "y", "t", "on", "是", "wahr", "vrai", "verdadero")
FALSE = ("false", "0", "0.0", "no", "n", "f", "off", "否", "falsch", "faux", "falso")
_BOARD = re.compile(r"board[_-]?(\d+)(?=[_-]\d)|board(\d)(?=\d)", re.IGNORECASE)


def read_manifest(path: Path) -> list[Sample]:
    sheet = read_sheet(path, REQUIRED)
    absent = [column for column in COLUMNS if column not in sheet.columns]
    for column in sheet.columns:
        if column not in COLUMNS and (hint := did_you_mean(column, absent, cutoff=0.65)):
            warn(f"{path}: the column '{column}' is ignored{hint}")

    locate = cache(partial(resolve_path, path.absolute().parent))
    samples: dict[tuple[str, str], Sample] = {}
    problems = [] if sheet.rows else ["it has no rows"]
    for row in sheet.rows:
        fields, faults = _fields(row, locate)
        sample = Sample(row=row.number, **fields)
        first = samples.setdefault((sample.sample_id, sample.model_name), sample)
        if first is not sample and sample.sample_id and sample.model_name:
            faults.append(f"{sample.sample_id}, {sample.model_name} is already in row {first.row}")
        problems += [f"row {row.number}: {fault}" for fault in faults]
    refuse(path, problems)
    return list(samples.values())


def write_manifest(path: Path, samples: Sequence[Sample]) -> None:
    """A manifest that `read_manifest` reads back as the same samples."""
    used = [name for name in OPTIONAL_COLUMNS if not all(s.lacks(name) for s in samples)]
    columns = [*ORIGINAL_COLUMNS, *used]
    write_csv(path, columns, ([_cell(getattr(s, name)) for name in columns] for s in samples))


def resolve_path(folder: Path, typed: str) -> str:
    """Absolute and free of links. A backslash parts folders, unless a file has it in its name."""
    typed = typed.strip()
    if not typed:
        return ""
    path = os.path.join(folder, os.path.expanduser(typed))  # noqa: PTH111, PTH118 - for speed
    if "\\" in typed and not os.path.lexists(path):
        return resolve_path(folder, typed.replace("\\", "/"))
    return os.path.realpath(path)


def infer_board(sample_id: str) -> str:
    found = _BOARD.search(sample_id)
    return f"board{int(found[1] or found[2])}" if found else ""


def _fields(row: Row, locate: Callable[[str], str]) -> tuple[dict[str, Any], list[str]]:
    fields: dict[str, Any] = {"sample_id": "", "model_name": ""}
    faults = []
    for name in COLUMNS:
        try:
            fields[name] = _value(name, row.cells.get(name, ""), locate)
        except ValueError as error:
            faults.append(f"{name} {error}")
    fields["board"] = fields.get("board") or infer_board(fields["sample_id"])
    return fields, faults


def _value(name: str, cell: str, locate: Callable[[str], str]) -> Any:
    if "\0" in cell:
        raise ValueError("holds a NUL character")
    if name.endswith("prompt"):
        return cell
    cell = cell.strip()
    if name.startswith("has_"):
        if cell and cell.lower() not in (*TRUE, *FALSE):
            raise ValueError(f"is '{cell}'; write true or false, or leave it blank")
        return cell.lower() in TRUE if cell else None
    if name == "spoken_lines":
        return read_spoken_lines(cell) if cell else None
    if name in ("reference_image_paths", "reference_video_path"):
        return tuple(locate(path) for path in _path_list(cell, locate) if path.strip())
    if name.endswith("_path"):
        return locate(cell)
    if not cell and name in REQUIRED:
        raise ValueError("is empty")
    return cell


def _path_list(cell: str, locate: Callable[[str], str]) -> list[str]:
    """A JSON array; or else split on semicolons or line breaks, or failing those on commas."""
    if re.search(r"^\[|[,;\n]", cell) and os.path.isfile(locate(cell)):  # noqa: PTH113
        return [cell]
    if not cell.startswith("["):
        return re.split(r"[;\n]" if re.search(r"[;\n]", cell) else ",", cell)
    try:
        # People write Windows paths into JSON with single backslashes: "refs\new.png".
        paths = json.loads(re.sub(r'\\(\\|["/]|u[0-9a-fA-F]{4})?', _escape, cell))
    except (ValueError, RecursionError):
        paths = None
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise ValueError(f'is not a list like ["a.png", "b.png"] or a.png;b.png: {cell[:80]}')
    return paths


def _escape(backslash: re.Match[str]) -> str:
    return backslash[0] if backslash[1] else "\\\\"


def _cell(value: object) -> object:
    if isinstance(value, tuple | list):
        return "" if value == () else json.dumps(value, ensure_ascii=False)
    return str(value).lower() if isinstance(value, bool) else value
