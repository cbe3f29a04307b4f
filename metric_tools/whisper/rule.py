"""From the words wanted and the words heard to a level for each line, and the clip's score."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from metric_tools.whisper.alignment import MAX_WILDCARD_WORDS, WILDCARD, match_lines

# The least accuracy for 2 (much lost), 3 (clear gaps), 4 (small gaps) and 5 (every word).
THRESHOLDS = (0.25, 0.5, 0.8, 1.0)
# A word that belongs to no line rules out a 5, and a line that is lost in other talk scores low.
ADDED_WORD_WEIGHT = 0.25


@dataclass(frozen=True)
class Rating:
    level: int
    reason: str


def rate_lines(
    lines: Sequence[Sequence[str]], heard: Sequence[str], spare: int = 0
) -> list[Rating]:
    """`spare` is how many more words than they have the lines may be written down as."""
    matched = list(zip(lines, match_lines(lines, heard), strict=True))
    # Words in place of a missed line have been paid for by that line.
    expected = sum(max(match.length, _most_words(line)) for line, match in matched)
    added = max(0, len(heard) - expected - spare)
    wanted = sum(map(len, lines))
    on_script = wanted / (wanted + ADDED_WORD_WEIGHT * added)

    ratings = []
    for line, match in matched:
        right = 1 - match.errors / len(line)
        reason = f"{right:.0%} of the line was heard" if heard else "no speech was heard"
        if added:
            reason += f"; words heard that belong to no line: {added}"
        ratings.append(Rating(level(right * on_script), reason))
    return ratings


def level(accuracy: float) -> int:
    return 1 + bisect_right(THRESHOLDS, round(accuracy, 6))


def clip_score(levels: Sequence[int]) -> tuple[int, float]:
    """The protocol's floored mean, and the mean itself."""
    mean = fmean(levels)
    return math.floor(mean), mean


def error_score(rate: float) -> float:
    """5 with no error, and 1 from as many errors as the lines have words."""
    return HIGHEST_SCORE - (HIGHEST_SCORE - LOWEST_SCORE) * min(rate, 1.0)


def _most_words(line: Sequence[str]) -> int:
    return len(line) + (MAX_WILDCARD_WORDS - 1) * line.count(WILDCARD)
