"""Findings, from stretches of frames."""

from collections.abc import Iterable

from metric_tools.contract import Finding, costliest
from metric_tools.lips.features import FPS, Mouth


def finding(frames: range, what: str, cost: float, mouth: Mouth | None = None) -> Finding:
    box = mouth.box(frames) if mouth else None
    start, end = frames.start / FPS, frames.stop / FPS
    return Finding(start=start, end=end, what=what, cost=max(0, round(cost, 3)), box=box)


def greatest(findings: Iterable[Finding]) -> list[Finding]:
    return costliest(finding for finding in findings if finding.cost > 0)
