"""Findings, from stretches of frames."""

from collections.abc import Iterable

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Finding, costliest
from metric_tools.lips.features import FPS, Mouth

POINTS = HIGHEST_SCORE - LOWEST_SCORE


def finding(frames: range, what: str, cost: float, mouth: Mouth | None = None) -> Finding:
    box = mouth.box(frames) if mouth else None
    start, end = frames.start / FPS, frames.stop / FPS
    return Finding(start=start, end=end, what=what, cost=max(0, round(cost, 3)), box=box)


def greatest(findings: Iterable[Finding]) -> list[Finding]:
    costly = (finding for finding in findings if finding.cost > 0)
    return costliest(costly)
