"""A clip's faults over time: what they leave of its worth, and how they are reported."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from metric_tools.contract import Finding
from metric_tools.damage.motion import Series
from metric_tools.media.runs import runs

FLAGGED = 0.1  # the share of the clip's worth that a fault must take by itself
NOTABLE_COST = 0.03  # and less than this is not worth naming as the reason
GRAVE = 0.1  # of a frame's worth, beyond what the fault takes from every frame
FRINGE_SECONDS = 0.25
PLAIN_SIGN = 1 / 3  # of the greatest in a stretch


@dataclass(frozen=True)
class Fault:
    flag: str
    what: str  # a clause
    loss: Series  # the share of each frame's worth that it takes
    is_plain: bool = False  # it is flagged however little it costs
    box: tuple[float, float, float, float] | None = None
    signs: Series | None = None  # where it shows, if `loss` is spread over a window

    @property
    def is_flagged(self) -> bool:
        return self.is_plain or bool(self.loss.mean() >= FLAGGED)


def worth(faults: Sequence[Fault]) -> float:
    """From 0 to 1. In every frame, each fault takes its share of what the others leave."""
    return float(np.prod([1 - fault.loss for fault in faults], axis=0).mean())


def findings(faults: Sequence[Fault], rate: float, points: float) -> list[Finding]:
    """One for each stretch of each fault. Their costs share out what is lost of `points`."""
    losses = np.array([fault.loss for fault in faults])
    lost = points * (1 - np.prod(1 - losses, axis=0)) / losses.shape[1]
    costs = lost * losses / np.maximum(losses.sum(axis=0), 1e-9)
    return [
        Finding(start=start / rate, end=stop / rate, what=fault.what, cost=paid, box=fault.box)
        for fault, cost in zip(faults, costs, strict=True)
        for start, stop, paid in _stretches(fault, cost, round(FRINGE_SECONDS * rate))
    ]


def _stretches(fault: Fault, cost: Series, fringe: int) -> Iterator[tuple[int, int, float]]:
    """Where the fault is grave, with the cost of the fringes; then where it is mild.

    So a moment of heavy blur keeps its time in a clip that is a little soft throughout.
    """
    unpaid = cost.copy()
    for start, stop in runs(fault.loss > fault.loss.min() + GRAVE, 2 * fringe):
        around = slice(max(0, start - fringe), stop + fringe)
        yield *_narrowed(fault, start, stop), float(unpaid[around].sum())
        unpaid[around] = 0
    for start, stop in runs(unpaid > 0, fringe):
        yield *_narrowed(fault, start, stop), float(unpaid[start:stop].sum())


def _narrowed(fault: Fault, start: int, stop: int) -> tuple[int, int]:
    if fault.signs is None:
        return start, stop
    signs = fault.signs[start:stop]
    first, last = start + np.flatnonzero(signs >= PLAIN_SIGN * signs.max())[[0, -1]]
    # What reaches an end of the clip may go on beyond it, where no sign can show.
    return int(first) if start else 0, int(last) + 1 if stop < len(fault.loss) else stop
