"""Reads a folder that holds only metrics/*/per_sample.csv, ours or the original's."""

import math
from collections.abc import Iterator
from pathlib import Path

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code
from multiref_compass.catalogue.metric_info import MetricInfo
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files import sheets
from multiref_compass.manifest.reader import infer_board
from multiref_compass.manifest.sample import IDENTITY
from multiref_compass.runs.grid import (
    INDICATIVE,
    JUDGE_SD,
    Grid,
    MetricScores,
    Row,
    Scores,
    is_score,
)
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import as_shown

REQUIRED = ("sample_id", "model_name", "score", "status")
# The original leaves three metrics on their back ends' scales.
ORIGINAL_SCALES = {"visual_quality": (0, 1), "entity_fidelity": (0, 1), "audio_quality": (1, 10)}


def load_csv_scores(folder: Path) -> Scores:
    warn(f"{folder} has only per_sample.csv tables: the provenance of its scores is unknown")
    paths = {path.parent.name: path for path in sorted(folder.glob("metrics/*/per_sample.csv"))}
    # Each file is read twice, so that only one is in memory at a time.
    grid = Grid(_row(row) for path in paths.values() for row in _read(path).rows)
    order = [name for name in catalogue().metrics if name in paths]
    order += [name for name in paths if name not in order]
    return grid.scores(None, {name: _metric(grid, name, paths[name]) for name in order})


def _read(path: Path) -> sheets.Sheet:
    return sheets.read_sheet(path, REQUIRED)


def _row(row: sheets.Row) -> Row:
    sample_id, model_name, seed = (row.cells.get(name, "").strip() for name in IDENTITY)
    board = row.cells.get("board", "").strip() or infer_board(sample_id)
    return Row(sample_id, model_name, seed, board, row.cells.get("video_path", ""))


def _metric(grid: Grid, name: str, path: Path) -> MetricScores:
    sheet = _read(path)
    scale = _original_scale(name, sheet)
    if scale:
        warn(f"{path} is on the original's scale of {scale[0]}-{scale[1]}; it is mapped to 1-5")
    entry = catalogue().metrics.get(name)
    info = MetricInfo(
        group=entry.group if entry else "",
        summary=entry.summary if entry else "",
        columns=[key for key in entry.columns if key in sheet.columns] if entry else [],
        backend=_distinct(sheet, "backend"),
        judge=_distinct(sheet, "judge"),
        indicative=INDICATIVE in _distinct(sheet, "caveat"),
        options={"scale": list(scale)} if scale else {},
    )
    info = as_shown(name, info)
    problems: list[str] = []
    scores = grid.fill(info, _records(name, sheet, [*info.columns, JUDGE_SD], scale, problems))
    refuse(path, problems)
    return scores


def csv_records(path: Path, name: str, columns: list[str]) -> Iterator[Record]:
    """The rows of a table that `load_csv_scores` has checked, on the scale of 1-5."""
    sheet = _read(path)
    return _records(name, sheet, columns, _original_scale(name, sheet), [])


def _distinct(sheet: sheets.Sheet, column: str) -> str:
    return ", ".join(sorted({row.cells.get(column, "") for row in sheet.rows} - {""}))


def _original_scale(name: str, sheet: sheets.Sheet) -> tuple[int, int] | None:
    """Known by a column that only the original writes, or by a score that cannot be ours."""
    if "backend" in sheet.columns:
        return None
    scores = (_number(row.cells["score"]) for row in sheet.rows)
    foreign = any(score is not None and not is_score(score) for score in scores)
    return ORIGINAL_SCALES.get(name) if foreign or "legacy_source_csv" in sheet.columns else None


def _records(
    name: str,
    sheet: sheets.Sheet,
    columns: list[str],
    scale: tuple[int, int] | None,
    problems: list[str],
) -> Iterator[Record]:
    seen = set()
    for row in sheet.rows:
        try:
            record = _record(name, row, columns, scale)
            if record.identity in seen:
                raise InputError(
                    "repeats an earlier sample_id and model_name, with the same seed or none"
                )
        except InputError as error:
            problems.append(f"row {row.number} {error}")
            continue
        seen.add(record.identity)
        yield record


def _record(
    name: str, row: sheets.Row, columns: list[str], scale: tuple[int, int] | None
) -> Record:
    cells, identity = row.cells, _row(row)
    status = cells["status"].strip().lower()
    if not identity.sample_id or not identity.model_name:
        raise InputError("needs a sample_id and a model_name")
    if status not in ("scored", "skipped", "error"):
        raise InputError(f"has the status {status!r}, not scored, skipped or error")
    score = _number(cells["score"]) if status == "scored" else None
    if score is not None and scale:
        score = _rescaled(score, *scale)
    if status == "scored" and not is_score(score):
        low, high = scale or (1, 5)
        raise InputError(f"has the score {cells['score']!r}, not a number from {low} to {high}")
    code = cells.get("code", "").strip()
    return Record.model_validate(
        {
            **identity._asdict(),
            "metric": name,
            "status": status,
            "score": score,
            "raw_score": _number(cells.get("raw_score", "")),
            "reason": cells.get("reason", ""),
            "code": code if code in Code.__members__.values() else None,
            "details": {key: _number(cells.get(key, "")) for key in columns},
        }
    )


def _rescaled(score: float, low: int, high: int) -> float:
    return LOWEST_SCORE + (HIGHEST_SCORE - LOWEST_SCORE) * (score - low) / (high - low)


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", "."))  # as a spreadsheet in many countries saves it
    except ValueError:
        return None
    return value if math.isfinite(value) else None
