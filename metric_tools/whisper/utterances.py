"""Divides detected speech into the stretches that Whisper hears one at a time.

Whisper settles on one language for all that it is given, and translates the rest into it. So each
utterance goes alone, unless it is too short for its language to be told.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

MIN_PAUSE_SEC = 0.5
MIN_UTTERANCE_SEC = 1.0
MARGIN_SEC = MIN_PAUSE_SEC / 2  # the detector clips soft first and last sounds
MAX_UTTERANCE_SEC = 30.0  # Whisper's window


def utterances(spans: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Both the spans and the result are (start, end) in seconds."""
    phrases: list[tuple[float, float]] = []
    for start, end in spans:
        if phrases and start - phrases[-1][1] < MIN_PAUSE_SEC:
            start = phrases.pop()[0]
        phrases.append((start, end))

    joined: list[tuple[float, float]] = []
    for start, end in phrases:
        if joined and _belong_together(joined[-1], (start, end)):
            start = joined.pop()[0]
        joined.append((start, end))
    return [part for s, e in joined for part in _parts(max(0, s - MARGIN_SEC), e + MARGIN_SEC)]


def _belong_together(first: tuple[float, float], second: tuple[float, float]) -> bool:
    shorter = min(first[1] - first[0], second[1] - second[0])
    fits = second[1] - first[0] + 2 * MARGIN_SEC <= MAX_UTTERANCE_SEC
    return shorter < MIN_UTTERANCE_SEC and fits


def _parts(start: float, end: float) -> list[tuple[float, float]]:
    count = math.ceil((end - start) / MAX_UTTERANCE_SEC)
    return list(pairwise(start + (end - start) * n / count for n in range(count + 1)))
