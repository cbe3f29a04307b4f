"""From each frame's BRISQUE figure, where lower is better, to a clip's score."""

from collections.abc import Sequence
from statistics import fmean

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE

FRAMES = 8
WORST = 100.0  # the end of BRISQUE's scale; the regression itself can overshoot either end


def frame_indices(frame_count: int) -> list[int]:
    """The middle frames of equal spans, so that a fade at either end weighs little."""
    return sorted({(2 * span + 1) * frame_count // (2 * FRAMES) for span in range(FRAMES)})


def clip_figure(figures: Sequence[float | None]) -> float:
    """The mean. A flat frame (None) counts as the worst, and no other frame counts as worse."""
    return fmean(WORST if figure is None else min(figure, WORST) for figure in figures)


def score(figure: float) -> float:
    """0 gives 5 and 100 gives 1."""
    linear = HIGHEST_SCORE - (HIGHEST_SCORE - LOWEST_SCORE) * figure / WORST
    return min(HIGHEST_SCORE, max(LOWEST_SCORE, linear))
