"""When the wanted words are heard: the outputs of the steps `timed_lines` and `new_words`."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from pydantic import BaseModel

TIMED_LINES, NEW_WORDS = "timed_lines", "new_words"

Times = tuple[float, float]  # start and end, in seconds from the first frame


class TimedLine(BaseModel):
    speaker: str  # such as "@Image1", or a row's own words for someone; empty if unknown
    text: str
    start: float | None  # seconds from the first frame; None for a line that is not heard
    end: float | None


class TimedLines(BaseModel):
    lines: list[TimedLine]  # in the row's order


class SpokenWords(BaseModel):
    """Either step's output has this too: the speech that shows what the generator can say."""

    # Each speaker's asked words. With no line: under "", the words that no reference says. It has
    # no key where the row is the other step's.
    by_speaker: dict[str, list[Times]]


def within(stretches: Iterable[Times], bounds: Sequence[Times]) -> list[Times]:
    shared = ((max(a, c), min(b, d)) for a, b in stretches for c, d in bounds)
    return [(start, end) for start, end in shared if start < end]


def without(stretches: Iterable[Times], removed: Iterable[Times]) -> list[Times]:
    edges = [-math.inf, *(edge for times in merged(removed) for edge in times), math.inf]
    return within(stretches, list(zip(edges[::2], edges[1::2], strict=True)))


def merged(stretches: Iterable[Times], gap: float = 0) -> list[Times]:
    """In order, and joined where no more than `gap` lies between them."""
    joined: list[Times] = []
    for start, end in sorted(stretches):
        if joined and start - joined[-1][1] <= gap:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def length(stretches: Iterable[Times]) -> float:
    return sum(end - start for start, end in stretches)


def pieces(stretches: Iterable[Times], seconds: float) -> list[Times]:
    """Each in equal parts of about that length."""
    cuts = (np.linspace(s, e, max(1, round((e - s) / seconds)) + 1).tolist() for s, e in stretches)
    return [piece for times in cuts for piece in pairwise(times)]
