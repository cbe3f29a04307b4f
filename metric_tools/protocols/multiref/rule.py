"""The arithmetic on a judge's verdicts. None stands for an item that does not apply."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

YES, PARTIAL, NO = 5, 3, 1
# Leaving out what was asked for must not beat attempting it badly, so OMITTED earns the least.
LABEL_POINTS = {"YES": YES, "PARTIAL": PARTIAL, "NO": NO, "OMITTED": NO}

PASTE_PENALTY = {5: 1.0, 4: 0.95, 3: 0.90, 2: 0.80, 1: 0.65}
PASTE_SEVERITY = {5: "none", 4: "minor", 3: "moderate", 2: "severe", 1: "critical"}

SECTION_CAP_WITH_A_NO = 3
SECTION_CAP_WHEN_GONE = 2
TOTAL_CAP_WITH_AN_OBJECT_NO = 4
WEAK_SECTION, TOTAL_CAP_WITH_TWO_WEAK = 3, 3.5

STABLE_FACE_FLOOR = 4

VISUAL_WEIGHTS = {
    ("Important Action",): 0.5,
    ("Wearing Requirement",): 0.3,
    ("Basic Requirement", "Other Detail"): 0.2,
}

Points = Iterable[float | None]


class Score(NamedTuple):
    score: float
    raw: float  # before flooring, rounding or a cap on the total


def points(answer: str) -> int | None:
    return int(answer) if answer.isdigit() else LABEL_POINTS.get(answer)


def mean(values: Points) -> float | None:
    present = [value for value in values if value is not None]
    return fmean(present) if present else None


def plain_mean(values: Points) -> Score | None:
    raw = mean(values)
    return None if raw is None else Score(raw, raw)


def floored_mean(values: Points) -> Score | None:
    raw = mean(values)
    return None if raw is None else Score(math.floor(raw), raw)


def event_sound(fits: Points, timings: Points) -> Score | None:
    raw = mean([mean(fits), mean(timings)])
    # Thirds and sixths can sum to a hair under an exact half.
    return None if raw is None else Score(math.floor(round(raw, 9) + 0.5), raw)


def detail_section(items: Sequence[float | None], *, gone: bool) -> float | None:
    """`gone`: the whole referenced entity is absent, or swapped for another."""
    score = mean(items)
    if gone:
        return NO if score is None else min(score, SECTION_CAP_WHEN_GONE)
    return min(score, SECTION_CAP_WITH_A_NO) if score is not None and NO in items else score


def detail_total(sections: Points, *, object_failed: bool) -> Score | None:
    present = [section for section in sections if section is not None]
    if not present:
        return None
    raw = total = fmean(present)
    if object_failed:
        total = min(total, TOTAL_CAP_WITH_AN_OBJECT_NO)
    if sum(section <= WEAK_SECTION for section in present) >= 2:
        total = min(total, TOTAL_CAP_WITH_TWO_WEAK)
    return Score(round(total, 3), raw)


def keeps_for_lip_sync(
    score: int | None, *, stable: bool, floor: float = STABLE_FACE_FLOOR
) -> bool:
    return stable and score is not None and score >= floor


def visual_following(by_category: Mapping[str, Sequence[float | None]]) -> Score | None:
    """The weights are shared out among the categories that have items."""
    means, weights = [], []
    for categories, weight in VISUAL_WEIGHTS.items():
        pooled = mean(item for category in categories for item in by_category.get(category, ()))
        if pooled is not None:
            means.append(pooled)
            weights.append(weight)
    if not means:
        return None
    raw = round(fmean(means, weights), 12)  # or all fives could come to more than 5
    return Score(round(raw, 4), raw)
