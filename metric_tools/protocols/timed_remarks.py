"""Findings from the times that a judge gives in its reasons. No question asks for them by form."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from metric_tools.contract import HIGHEST_SCORE, Finding

_CLOCK = r"\d?\d:[0-5]\d(?:\.\d+)?"
_NUMBER = r"\d{1,3}(?:\.\d+)?"
_UNIT = r"\s*(?:(?:seconds?|secs?|s)(?![a-z])|秒)"
_TO = r"\s*(?:[-–—~至到]|to|and|until|through)\s*(?:about\s+)?"
_TIME = re.compile(
    rf"""(?P<lead> \b(?:for|of|lasts?|lasting|only|by|every|within|first|last|final|his|her|their)
            \s+(?:about\s+|roughly\s+|around\s+|~)? )?
        (?<![\w.:]) (?: (?P<start>{_CLOCK}) (?:{_TO}(?P<end>{_CLOCK}))?
          | (?:(?P<first>{_NUMBER})(?:{_UNIT})?{_TO})? (?P<last>{_NUMBER}){_UNIT} )
        (?P<lag> \s+(?:too\s+)?(?:late|early|later|earlier|before|after|behind|ahead|long|off
          |delay|gap|pause|clip|video|shot)\b )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


def spans(reason: str) -> Iterator[tuple[float, float]]:
    """Moments and stretches. A length, a lag or an age, as in "0.5 s late", is neither."""
    for found in _TIME.finditer(reason):
        if not (found["lead"] or found["lag"]):
            start = _seconds(found["start"] or found["first"] or found["last"])
            end = _seconds(found["end"] or found["start"] or found["last"])
            yield min(start, end), max(start, end)


def findings(items: Sequence[Mapping[str, Any]], score: float) -> list[dict[str, Any]]:
    """The items that were marked down share the points lost, by how far each was."""
    marked_down = [item for item in items if (item["score"] or HIGHEST_SCORE) < HIGHEST_SCORE]
    short = sum(HIGHEST_SCORE - item["score"] for item in marked_down)
    found = []
    for item in marked_down:
        times = list(dict.fromkeys(spans(item["reason"])))
        cost = (HIGHEST_SCORE - score) * (HIGHEST_SCORE - item["score"]) / short
        subject = item.get("category") or item["id"].rstrip("_0123456789")
        kind = f"the judge marks down: {subject.replace('_', ' ').lower()}"
        found += [
            Finding(start=start, end=end, what=item["reason"], cost=cost / len(times), kind=kind)
            for start, end in times
        ]
    return [finding.model_dump() for finding in sorted(found, key=lambda finding: -finding.cost)]


def _seconds(text: str) -> float:
    minutes, _, seconds = text.rpartition(":")
    return 60 * int(minutes or 0) + float(seconds)
