"""From the ratings of a track's windows to its score."""

from collections.abc import Mapping, Sequence

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE

# Content enjoyment, content usefulness, production complexity, production quality.
AXES = ("CE", "CU", "PC", "PQ")
LOWEST_RATING, HIGHEST_RATING = 1.0, 10.0  # the raters' scale, which the network can overshoot


def track_ratings(
    windows: Sequence[Mapping[str, float]], lengths: Sequence[int]
) -> dict[str, float]:
    """Each axis's mean over the windows, weighted by their lengths."""
    weighted = list(zip(windows, lengths, strict=True))
    return {
        axis: sum(ratings[axis] * length for ratings, length in weighted) / sum(lengths)
        for axis in AXES
    }


def score(production_quality: float) -> float:
    share = (production_quality - LOWEST_RATING) / (HIGHEST_RATING - LOWEST_RATING)
    return LOWEST_SCORE + (HIGHEST_SCORE - LOWEST_SCORE) * min(max(share, 0.0), 1.0)
