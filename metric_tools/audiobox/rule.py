"""From the ratings of a track's windows to its score."""

from collections.abc import Mapping, Sequence

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from metric_tools.media.loudness import AUDIBLE_DB

# Content enjoyment, content usefulness, production complexity, production quality.
AXES = ("CE", "CU", "PC", "PQ")
LOWEST_RATING, HIGHEST_RATING = 1.0, 10.0  # the raters' scale, which the network can overshoot
QUIET_DB = -40.0  # below this loudness a track is charged for being faint
FLAGGED = 0.5  # a silent share or a faintness


def track_ratings(
    windows: Sequence[Mapping[str, float]], lengths: Sequence[int]
) -> dict[str, float]:
    """Each axis's mean over the windows, weighted by their lengths."""
    weighted = list(zip(windows, lengths, strict=True))
    return {
        axis: sum(ratings[axis] * length for ratings, length in weighted) / sum(lengths)
        for axis in AXES
    }


def score(rating: float) -> float:
    share = (rating - LOWEST_RATING) / (HIGHEST_RATING - LOWEST_RATING)
    return LOWEST_SCORE + (HIGHEST_SCORE - LOWEST_SCORE) * min(max(share, 0.0), 1.0)


def cleanly_made(complexity: float, production_quality: float) -> float:
    """Hiss and distortion pass for one more part of a sound, so parts count as its quality does."""
    share = (score(production_quality) - LOWEST_SCORE) / (HIGHEST_SCORE - LOWEST_SCORE)
    return LOWEST_SCORE + (complexity - LOWEST_SCORE) * share


def faintness(loudness_db: float) -> float:
    """From 0 at an ordinary loudness to 1 where nothing can be heard."""
    return min(max((QUIET_DB - loudness_db) / (QUIET_DB - AUDIBLE_DB), 0.0), 1.0)


def charged(earned: float, silent_share: float, faint: float) -> float:
    """A score falls to the least as the sound vanishes. By the squares, a pause costs little."""
    return LOWEST_SCORE + (earned - LOWEST_SCORE) * (1 - silent_share**2) * (1 - faint**2)


def flags(silent_share: float, faint: float) -> list[str]:
    shortfalls = {"mostly_silent": silent_share, "faint_sound": faint}
    return [flag for flag, shortfall in shortfalls.items() if shortfall > FLAGGED]
