"""From the words wanted and the words heard to a level for each line, and the clip's score."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from metric_tools.contract import HIGHEST_SCORE, POINTS
from metric_tools.whisper.alignment import MAX_WILDCARD_WORDS, WILDCARD, Match, match_lines

# The least accuracy for 2 (much lost), 3 (clear gaps), 4 (small gaps) and 5 (every word).
THRESHOLDS = (0.25, 0.5, 0.8, 1.0)
# A word that belongs to no line rules out a 5, and a line that is lost in other talk scores low.
ADDED_WORD_WEIGHT = 0.25
MIN_HEARD = 0.5  # the share of a line from which it counts as said, and has a time
# Lines that are said at once cannot be checked word by word, so they never beat lines said in turn.
OVERLAP_LEVEL = 4
WORDS_PER_SEC = 5  # of fast speech, which bounds what an overlap can hide


@dataclass(frozen=True)
class Rating:
    level: int
    right: float  # the share of the line that was heard
    added: int  # the heard words that belong to no line
    match: Match


def rate_lines(
    lines: Sequence[Sequence[str]], heard: Sequence[str], spare: int = 0
) -> list[Rating]:
    """`spare` is how many more words than they have the lines may be written down as."""
    if not lines:
        return []
    matched = list(zip(lines, match_lines(lines, heard), strict=True))
    # Words in place of a missed line have been paid for by that line.
    expected = sum(max(match.length, _most_words(line)) for line, match in matched)
    added = max(0, len(heard) - expected - spare)
    wanted = sum(map(len, lines))
    on_script = wanted / (wanted + ADDED_WORD_WEIGHT * added)

    ratings = []
    for line, match in matched:
        right = 1 - match.errors / len(line)
        ratings.append(Rating(level(right * on_script), right, added, match))
    return ratings


def overlap_explains(ratings: Sequence[Rating], seconds: float) -> bool:
    """Whether two voices at once, for that long, could hide all that these lines lack."""
    return sum(rating.match.errors for rating in ratings) <= 2 * WORDS_PER_SEC * seconds


def level(accuracy: float) -> int:
    return 1 + bisect_right(THRESHOLDS, round(accuracy, 6))


def clip_score(levels: Sequence[int]) -> tuple[int, float]:
    """The protocol's floored mean, and the mean itself."""
    mean = fmean(levels)
    return math.floor(mean), mean


def error_score(rate: float) -> float:
    """5 with no error, and 1 from as many errors as the lines have words."""
    return HIGHEST_SCORE - POINTS * min(rate, 1.0)


def _most_words(line: Sequence[str]) -> int:
    return len(line) + (MAX_WILDCARD_WORDS - 1) * line.count(WILDCARD)
