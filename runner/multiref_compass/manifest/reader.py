"""Turns a manifest into samples, or lists everything that is wrong with it."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metric_tools.contract import Effect
from metric_tools.media.timeline import MAX_FPS
from multiref_compass.console import warn
from multiref_compass.errors import did_you_mean, refuse
from multiref_compass.files.sheets import Row, Sheet, read_sheet, write_csv
from multiref_compass.files.sheets.reading import typed_sheet
from multiref_compass.files.sheets.records import frame_columns
from multiref_compass.manifest.clip_parts import VIDEO_SUFFIXES
from multiref_compass.manifest.paths import Locate, one_path, path_list, resolve_path
from multiref_compass.manifest.sample import (
    COLUMNS,
    OPTIONAL_COLUMNS,
    ORIGINAL_COLUMNS,
    Identity,
    OwnColumns,
    Sample,
    as_list,
    describe,
)
from multiref_compass.manifest.spoken_lines import read_spoken_lines

if TYPE_CHECKING:
    from pandas import DataFrame

ALL_BOARDS = "(all)"  # what the leaderboard calls every prompt together
REQUIRED = ("sample_id", "model_name", "prompt")
TRUE = ("true", "1", "1.0", "yes", "y", "t", "on", "是", "wahr", "vrai", "verdadero")
FALSE = ("false", "0", "0.0", "no", "n", "f", "off", "否", "falsch", "faux", "falso")
_BOARD = re.compile(r"board[_-]?(\d+)(?=[_-]\d)|board(\d)(?=\d)", re.IGNORECASE)


def read_manifest(path: Path, encoding: str = "", own: OwnColumns | None = None) -> list[Sample]:
    return _samples(read_sheet(path, REQUIRED, encoding), path, own or {})


def read_frame(frame: "DataFrame", name: Path, own: OwnColumns | None = None) -> list[Sample]:
    """As if it were a manifest at `name`."""
    return _samples(typed_sheet(frame_columns(frame), name, REQUIRED), name, own or {})


def require_columns(own: OwnColumns, present: Collection[str], source: object) -> None:
    problems = [
        f"no column '{name}'{did_you_mean(name, [*present, *COLUMNS])}, which is in the `fields` "
        f"of {', '.join(metrics)}; add the column, or correct the profile"
        for name, metrics in own.items()
        if metrics and name not in present
    ]
    refuse(source, problems)


def _samples(sheet: Sheet, path: Path, own: OwnColumns) -> list[Sample]:
    require_columns(own, sheet.columns, path)
    _check_unknown_columns(sheet, path, own)
    wanted = [name for name, metrics in own.items() if metrics]
    locate = cache(partial(resolve_path, path.absolute().parent))
    samples: dict[Identity, Sample] = {}
    problems = [] if sheet.rows else ["it has no rows"]
    for row in sheet.rows:
        fields, faults = _fields(row, locate, wanted)
        sample = Sample(row=row.number, **fields)
        first = samples.setdefault(sample.identity, sample)
        if first is not sample and sample.sample_id and sample.model_name:
            cure = "; if both are clips of this prompt, give each a seed" * (not sample.seed)
            faults.append(f"{describe(sample.identity)} is already in row {first.row}{cure}")
        problems += [f"row {row.number}: {fault}" for fault in faults]
    refuse(path, problems)
    return list(samples.values())


def _check_unknown_columns(sheet: Sheet, path: Path, own: OwnColumns) -> None:
    """A slip in a column's name would score every row without what that column holds."""
    absent = [column for column in COLUMNS if column not in sheet.columns]
    decisive = [
        column for column in absent if column not in ("seed", "rewritten_prompt", "duration")
    ]
    slips = []
    for column in (column for column in sheet.columns if column not in (*COLUMNS, *own)):
        if hint := did_you_mean(column, decisive, cutoff=0.85):
            slips.append(f"the column '{column}' is not one of ours{hint}; rename it")
        elif hint := did_you_mean(column, absent, cutoff=0.65):
            warn(f"{path}: the column '{column}' is ignored{hint}")
    refuse(path, slips)


def write_manifest(path: Path, samples: Iterable[Sample]) -> None:
    """A manifest that `read_manifest` reads back as the same samples."""
    samples = list(samples)
    used = [name for name in OPTIONAL_COLUMNS if not all(s.lacks(name) for s in samples)]
    columns = [*ORIGINAL_COLUMNS, *used, *dict.fromkeys(name for s in samples for name in s.own)]
    write_csv(path, columns, ([_cell(s.field(name)) for name in columns] for s in samples))


def infer_board(sample_id: str) -> str:
    found = _BOARD.search(sample_id)
    return f"board{int(found[1] or found[2])}" if found else ""


def _fields(row: Row, locate: Locate, own: list[str]) -> tuple[dict[str, Any], list[str]]:
    fields: dict[str, Any] = {"sample_id": "", "model_name": "", "own": {}}
    faults = []
    for name in (*COLUMNS, *own):
        try:
            cells = fields["own"] if name in own else fields
            cells[name] = read_cell(name, row.cells.get(name, ""), locate)
        except ValueError as error:
            # A video states its own rate, so there the column may hold a user's own notes.
            if name != "fps" or not fields.get("video_path", "").lower().endswith(VIDEO_SUFFIXES):
                faults.append(f"{name} {error}")
    if fields.get("sound_given") and len(as_list(fields.get("reference_audio_path"))) != 1:
        faults.append("sound_given is true, so reference_audio_path must name that one sound")
    fields["board"] = fields.get("board") or infer_board(fields["sample_id"])
    return fields, faults


def read_cell(name: str, cell: str, locate: Locate) -> Any:
    """Raises a ValueError whose message follows the column's name."""
    if "\0" in cell:
        raise ValueError("holds a NUL character")
    if not cell.isascii() and re.search("[\ud800-\udfff]", cell):
        raise ValueError("holds half of a character, such as a cut emoji")
    if name.endswith("prompt"):
        return cell
    cell = cell.strip()
    if name.startswith("has_") and name in COLUMNS:
        return _truth(cell) if cell else None
    if name == "sound_given":
        return bool(cell) and _truth(cell)
    if name == "intended":
        return _effects(cell)
    if name == "not_entered":
        return _not_entered(cell.lower())
    if name == "duration":
        return _seconds(cell) if cell else None
    if name == "spoken_lines":
        return read_spoken_lines(cell) if cell else None
    if name.endswith("_paths") or name == "reference_video_path":
        return path_list(cell, locate) if cell else ()
    if name == "reference_audio_path":
        voices = path_list(cell, locate) if cell else ()
        return voices if len(voices) > 1 else "".join(voices)
    if name.endswith("_path"):
        return one_path(cell, locate)
    if name == "fps":
        return _frame_rate(cell) if cell else None
    if name == "board" and cell == ALL_BOARDS:
        raise ValueError(f"is '{cell}', which the tables keep for all boards together; rename it")
    if not cell and name in REQUIRED:
        raise ValueError("is empty")
    return cell


def _truth(cell: str) -> bool:
    if cell.lower() not in (*TRUE, *FALSE):
        raise ValueError(f"is '{cell}'; write true or false, or leave it blank")
    return cell.lower() in TRUE


def _not_entered(cell: str) -> str:
    meanings = dict.fromkeys(("", *FALSE), "") | dict.fromkeys(("all", *TRUE), "all")
    if cell not in (*meanings, "sound"):
        raise ValueError(f"is '{cell}'; write all or sound, or leave it blank")
    return meanings.get(cell, cell)


def _effects(cell: str) -> tuple[str, ...]:
    """Words that are parted in any way, so a list as JSON or Python prints it is read too."""
    words, known = set(re.findall(r"\w+", cell.lower())), list(map(str, Effect))
    if unknown := sorted(words.difference(known)):
        hint = did_you_mean(unknown[0], known)
        raise ValueError(f"has '{unknown[0]}'{hint}; name any of {', '.join(known)}")
    return tuple(sorted(words))


def _seconds(cell: str) -> float:
    found = re.fullmatch(r"(?:(\d{1,2}):)?(\d{1,3}(?:[.,]\d+)?)\s*(?:s|secs?|seconds?|秒)?", cell)
    if found and (seconds := 60 * int(found[1] or 0) + float(found[2].replace(",", "."))):
        return seconds
    raise ValueError(f"is '{cell}'; write the seconds that were asked for, such as 5 or 7.5")


def _frame_rate(cell: str) -> float:
    found = re.fullmatch(r"(\d+(?:[.,/]\d+)?(?:e[+-]?\d\d?)?)\s*(?:fps)?", cell, re.IGNORECASE)
    with suppress(ValueError, ZeroDivisionError):
        if found:
            rate = Fraction(found[1].replace(",", "."))
            if 0 < rate <= MAX_FPS:
                return float(rate)
    raise ValueError(f"is '{cell}'; write a rate up to {MAX_FPS}, such as 16, 29.97 or 30000/1001")


def _cell(value: object) -> object:
    if isinstance(value, tuple | list):
        return "" if value == () else json.dumps(value, ensure_ascii=False)
    return str(value).lower() if isinstance(value, bool) else value
