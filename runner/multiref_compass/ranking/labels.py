"""Reads a user's own ratings or pairwise preferences."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.sheets import read_sheet
from multiref_compass.manifest.sample import Identity
from multiref_compass.ranking.grid import Place, Scores
from multiref_compass.ranking.statistics import Floats

RATING_COLUMNS = ("sample_id", "model_name", "rating")
PREFERENCE_COLUMNS = ("sample_id", "model_a", "model_b", "winner")
TIE = "tie"

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # or three decimals

ALL_SEEDS = -1  # the last place on the axis of seeds, for a label that names none
Label = tuple[tuple[Identity, ...], float | None]  # a row and its rating, or the winner and loser
Placed = tuple[tuple[Place, ...], float | None]


@dataclass(frozen=True)
class Labels:
    """What one metric is held against."""

    ratings: Floats | None = None  # as `blank_ratings`; None for preferences
    pairs: NDArray[np.intp] | None = None  # preferences by (winner, loser) by the parts of a Place


def blank_ratings(scores: Scores) -> Floats:
    """Models by prompts by seeds, with one more place for ALL_SEEDS. NaN is unrated."""
    seeds = 1 + max((seed for _, _, seed in scores.places.values()), default=0)
    return np.full((len(scores.models), len(scores.prompts), seeds + 1), np.nan)


def read_labels(path: Path, scores: Scores) -> dict[str, Labels]:
    """By metric. A row whose `metric` is empty or absent holds for every metric."""
    sheet = read_sheet(path, ["sample_id"])
    rated = set(RATING_COLUMNS) <= set(sheet.columns)
    if rated == (set(PREFERENCE_COLUMNS) <= set(sheet.columns)):
        raise InputError(
            f"{path} needs either the columns {', '.join(RATING_COLUMNS)} "
            f"or the columns {', '.join(PREFERENCE_COLUMNS)}"
        )
    place_of = _locator(scores)
    by_metric: dict[str, list[Placed]] = defaultdict(list)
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
        places = tuple(filter(None, map(place_of, label[0])))
        if len(places) == len(label[0]) and metric in {"", *scores.metrics}:
            by_metric[metric].append((places, label[1]))
        else:
            foreign.append(row.number)
    refuse(path, problems)
    if not by_metric:
        raise InputError(f"{path} has no label for a sample_id, model, seed and metric of this run")
    if foreign:
        warn(
            f"{path}: left out {len(foreign)} of {len(sheet.rows)} rows, first row {foreign[0]}, "
            "whose sample_id, model, seed or metric is not in the run"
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
    return ((cells["sample_id"], cells["model_name"], cells.get("seed", "")),), rating


def _preference(cells: dict[str, str]) -> Label | None:
    first, second, winner = cells["model_a"], cells["model_b"], cells["winner"]
    if first == second:
        raise InputError("model_a and model_b are the same")
    if winner in (first, second):
        seed = cells.get("seed", "")
        a, b = (
            (cells["sample_id"], cells[f"model_{side}"], cells.get(f"seed_{side}") or seed)
            for side in "ab"
        )
        return (a, b) if winner == first else (b, a), None
    if winner.lower() in ("", TIE):
        return None
    raise InputError(f"the winner {winner!r} must be {first!r}, {second!r} or {TIE!r}")


def _locator(scores: Scores) -> Callable[[Identity], Place | None]:
    prompts = {name: place for place, name in enumerate(scores.prompts)}
    models = {name: place for place, name in enumerate(scores.models)}
    seeded = {(prompt, model) for prompt, model, seed in scores.places if seed}

    def place_of(row: Identity) -> Place | None:
        prompt, model, seed = row
        if seed and (prompt, model) in seeded:
            return scores.places.get(row)
        known = prompt in prompts and model in models
        return (models[model], prompts[prompt], ALL_SEEDS) if known else None

    return place_of


def _placed(labels: list[Placed], scores: Scores, rated: bool) -> Labels:
    places = np.array([rows for rows, _ in labels])
    if not rated:
        return Labels(pairs=places)
    # Several raters' ratings of one clip are averaged.
    totals, counts = np.zeros((2, *blank_ratings(scores).shape))
    clips = tuple(places[:, 0].T)
    np.add.at(totals, clips, np.array([rating for _, rating in labels], float))
    np.add.at(counts, clips, 1)
    return Labels(totals / np.where(counts > 0, counts, np.nan))
