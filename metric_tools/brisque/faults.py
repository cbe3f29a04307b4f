"""A clip's faults over time: what they leave of its worth, and how they are reported."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metric_tools.contract import Finding
from metric_tools.damage.motion import Series

FLAGGED = 0.1  # the share of the clip's worth that a fault must take by itself
LEAST_COST = 0.005  # points; less is not worth a finding
MOST_FINDINGS = 10


@dataclass(frozen=True)
class Fault:
    flag: str
    what: str  # a clause
    loss: Series  # the share of each frame's worth that it takes
    is_plain: bool = False  # it is flagged however little it costs
    box: tuple[float, float, float, float] | None = None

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
        Finding(
            start=start / rate,
            end=stop / rate,
            what=fault.what,
            cost=cost[start:stop].sum(),
            box=fault.box,
        )
        for fault, cost in zip(faults, costs, strict=True)
        for start, stop in np.flatnonzero(np.diff(np.pad(fault.loss > 0, 1))).reshape(-1, 2)
    ]


def greatest(found: Sequence[Finding]) -> list[Finding]:
    costly = (finding for finding in found if finding.cost >= LEAST_COST)
    return sorted(costly, key=lambda finding: -finding.cost)[:MOST_FINDINGS]
