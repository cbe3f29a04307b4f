"""Reads the trainer's own reward from a column that was added to a scorer's tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from multiref_compass.errors import InputError, did_you_mean
from multiref_compass.files.sheets import Row, read_sheet
from multiref_compass.files.sheets.reading import column_name, number_in
from multiref_compass.history.checkpoints import Checkpoint, SideBySide
from multiref_compass.manifest.sample import identity_in
from multiref_compass.runs.tables import NAMES
from multiref_compass.stats.intervals import Floats

_LARGEST = 1e15  # beyond it, a reward stands for a failure


def read_reward(
    name: str, checkpoints: Sequence[Checkpoint], rows: SideBySide, metrics: Sequence[str]
) -> Floats:
    """Checkpoints by prompts by seeds. It is NaN for an empty cell, or a source with no column."""
    column = column_name(name)
    paths = dict.fromkeys(part.scores.source.path for c in checkpoints for part in c.parts)
    columns, cells = dict.fromkeys(metrics), {}
    for path in filter(Path.is_file, paths):
        sheet = read_sheet(path, NAMES)
        columns |= dict.fromkeys(sheet.columns)
        for row in sheet.rows if column in sheet.columns else ():
            cells[path, identity_in(row.cells)] = _number(row, column, path)
    if not cells:
        raise InputError(
            f"--trained-on: '{name}'{did_you_mean(name, columns)} is no metric, and no column of "
            f"a scorer's table; the metrics are {', '.join(metrics)}"
        )
    rewards = rows.numbers(lambda part, row: cells.get((part.scores.source.path, row), np.nan))
    if np.isnan(rewards).all():
        raise InputError(f"--trained-on: the column '{name}' holds no number")
    return rewards


def _number(row: Row, column: str, path: Path) -> float:
    cell = row.cells[column].strip()
    value = np.nan if cell.lower() in ("", "nan") else number_in(cell)
    if value is None or abs(value) > _LARGEST:
        raise InputError(
            f"{path}: row {row.number} has the {column} {cell!r}; give a number of a size under "
            f"{_LARGEST:g}, or leave the cell empty where the reward is unknown"
        )
    return value
