"""Reads a user's own ratings or pairwise preferences."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import read_sheet
from multiref_compass.ranking.grid import Scores
from multiref_compass.ranking.statistics import Floats

RATING_COLUMNS = ("sample_id", "model_name", "rating")
PREFERENCE_COLUMNS = ("sample_id", "model_a", "model_b", "winner")
TIE = "tie"

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # or three decimals

Pairs = NDArray[np.intp]  # rows of (prompt, preferred model, other model), as places in a grid
Label = tuple[str, tuple[str, ...], float | None]  # sample id, models, and a rating unless a pair


@dataclass(frozen=True)
class Labels:
    """What one metric is held against."""

    pairs: Pairs
    ratings: Floats | None = None  # models by prompts, NaN where unrated; None for preferences


def from_ratings(ratings: Floats) -> Labels:
    """Two models' ratings on one prompt make a pair, unless they are equal."""
    better, worse, prompt = np.nonzero(ratings[:, None] - ratings[None] > 1e-9)
    return Labels(np.column_stack([prompt, better, worse]), ratings)


def read_labels(path: Path, scores: Scores) -> dict[str, Labels]:
    """By metric. A row whose `metric` is empty or absent holds for every metric."""
    sheet = read_sheet(path, ["sample_id"])
    rated = set(RATING_COLUMNS) <= set(sheet.columns)
    if rated == (set(PREFERENCE_COLUMNS) <= set(sheet.columns)):
        raise InputError(
            f"{path} needs either the columns {', '.join(RATING_COLUMNS)} "
            f"or the columns {', '.join(PREFERENCE_COLUMNS)}"
        )
    prompts, models = set(scores.prompts), set(scores.models)
    by_metric: dict[str, list[Label]] = defaultdict(list)
    problems, foreign = [], []
    marks = _decimal_marks(row.cells.get("rating", "").strip() for row in sheet.rows)
    for row in sheet.rows:
        cells = {column: cell.strip() for column, cell in row.cells.items()}
        try:
            label = _rating(cells, marks) if rated else _preference(cells)
        except InputError as error:
            problems.append(f"row {row.number}: {error}")
            continue
        if label is None:
            continue
        metric = cells.get("metric", "")
        if label[0] in prompts and set(label[1]) <= models and metric in {"", *scores.metrics}:
            by_metric[metric].append(label)
        else:
            foreign.append(row.number)
    refuse(path, problems)
    if not by_metric:
        raise InputError(f"{path} has no label for a sample_id, model and metric of this run")
    if foreign:
        warn(
            f"{path}: left out {len(foreign)} of {len(sheet.rows)} rows, first row {foreign[0]}, "
            "whose sample_id, model or metric is not in the run"
        )
    chosen = {name: by_metric[""] + by_metric[name] for name in scores.metrics}
    return {name: _placed(labels, scores, rated) for name, labels in chosen.items() if labels}


def _decimal_marks(ratings: Iterable[str]) -> set[str]:
    """Those that some rating shows beyond doubt."""
    return {
        mark for text in ratings if not _THOUSANDS.fullmatch(text) for mark in set(text) & set(".,")
    }


def _rating(cells: dict[str, str], marks: set[str]) -> Label | None:
    text = cells["rating"]
    if not text:
        return None
    if (doubtful := _THOUSANDS.fullmatch(text)) and doubtful[1] not in (marks or {"."}):
        raise InputError(
            f"the rating {text!r} may have decimals or thousands; write every rating with a "
            "decimal point, and with no mark between thousands"
        )
    try:
        rating = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        rating = math.nan
    if not math.isfinite(rating):
        raise InputError(f"the rating {text!r} is not a number")
    return cells["sample_id"], (cells["model_name"],), rating


def _preference(cells: dict[str, str]) -> Label | None:
    first, second, winner = cells["model_a"], cells["model_b"], cells["winner"]
    if first == second:
        raise InputError("model_a and model_b are the same")
    if winner in (first, second):
        return cells["sample_id"], (winner, second if winner == first else first), None
    if winner.lower() in ("", TIE):
        return None
    raise InputError(f"the winner {winner!r} must be {first!r}, {second!r} or {TIE!r}")


def _placed(labels: list[Label], scores: Scores, rated: bool) -> Labels:
    prompts = {name: place for place, name in enumerate(scores.prompts)}
    models = {name: place for place, name in enumerate(scores.models)}
    places = np.array([[prompts[p], *(models[m] for m in names)] for p, names, _ in labels])
    if not rated:
        return Labels(places)
    # Several raters' ratings of one clip are averaged.
    totals, counts = np.zeros((2, len(models), len(prompts)))
    clips = places[:, 1], places[:, 0]
    np.add.at(totals, clips, np.array([rating for _, _, rating in labels], float))
    np.add.at(counts, clips, 1)
    return from_ratings(totals / np.where(counts > 0, counts, np.nan))
