"""Divides detected speech into the stretches that Whisper hears one at a time.

Whisper settles on one language for all that it is given, and translates the rest into it. So each
utterance goes alone, unless it is very short, and is divided again where its language changes.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

from metric_tools.protocols.multiref.timing import Times, merged

MIN_PAUSE_SEC = 0.5
MIN_UTTERANCE_SEC = 1.0
MARGIN_SEC = MIN_PAUSE_SEC / 2  # the detector clips soft first and last sounds
MAX_UTTERANCE_SEC = 30.0  # Whisper's window


def utterances(spans: Sequence[Times]) -> list[Times]:
    """Both the spans and the result are (start, end) in seconds."""
    joined: list[Times] = []
    for start, end in merged(spans, MIN_PAUSE_SEC):
        if joined and _belong_together(joined[-1], (start, end)):
            start = joined.pop()[0]
        joined.append((start, end))
    return [part for s, e in joined for part in _parts(max(0, s - MARGIN_SEC), e + MARGIN_SEC)]


def by_language(whole: Times, phrases: Sequence[tuple[Times, str | None]]) -> list[Times]:
    """`whole`, cut at the longest pause between phrases of two languages. None is a doubt."""
    known = [n for n, (_, language) in enumerate(phrases) if language]
    pauses = [(before[1], after[0]) for (before, _), (after, _) in pairwise(phrases)]
    cuts = [
        max(pauses[a:b], key=lambda pause: pause[1] - pause[0])
        for a, b in pairwise(known)
        if phrases[a][1] != phrases[b][1]
    ]
    starts = [whole[0], *(max(sum(cut) / 2, cut[1] - MARGIN_SEC) for cut in cuts)]
    ends = [*(min(sum(cut) / 2, cut[0] + MARGIN_SEC) for cut in cuts), whole[1]]
    return list(zip(starts, ends, strict=True))


def _belong_together(first: Times, second: Times) -> bool:
    shorter = min(first[1] - first[0], second[1] - second[0])
    fits = second[1] - first[0] + 2 * MARGIN_SEC <= MAX_UTTERANCE_SEC
    return shorter < MIN_UTTERANCE_SEC and fits


def _parts(start: float, end: float) -> list[Times]:
    count = math.ceil((end - start) / MAX_UTTERANCE_SEC)
    return list(pairwise(start + (end - start) * n / count for n in range(count + 1)))
