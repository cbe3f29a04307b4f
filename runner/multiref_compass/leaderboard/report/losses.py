"""What costs each model most: its findings and its withheld rows, counted by kind."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ValidationError

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code, Finding
from multiref_compass.runs.record import Record

KINDS_SHOWN, EXAMPLES_SHOWN = 12, 3
KINDS_COUNTED = 2000  # for each model; a user's tool may word every finding anew
LEAST_COST = 0.03  # points of one clip; less would be named a fault that nobody can see
WITHHELD = "the clip, sound or speech that it needs is missing"

_BLANK = "…"  # in a kind, where its findings differ; the worst of them then speaks for it
_PARTICULARS = re.compile(r'"[^"]*"|“[^”]*”|(?<![\w@])[-+]?\d+(?:\.\d+)?')
_ASIDE = re.compile(r" \([^()]*\)")
_SEEN, _HEARD = re.compile(r"@(?:Image|Video)\d+"), re.compile(r"@Audio\d+")


class Example(NamedTuple):
    cost: float
    sample_id: str
    seed: str
    time: float
    what: str


@dataclass
class Loss:
    rows: int = 0
    points: float = 0
    worst: list[Example] = field(default_factory=list)


class Losses:
    """One model's."""

    def __init__(self) -> None:
        self._rows = Counter[str]()  # by metric: those that its rank score is over
        self._kinds: defaultdict[tuple[str, str], Loss] = defaultdict(Loss)

    def add(self, record: Record) -> None:
        if record.code == Code.OUTPUT_MISSING:
            self._count(record, WITHHELD, HIGHEST_SCORE - LOWEST_SCORE, 0, WITHHELD)
        elif record.status != "scored":
            return
        elif "findings" in record.details:
            by_kind = defaultdict(list)
            for finding in _findings(record.details["findings"]):
                by_kind[finding.kind or _kind(finding.what)].append(finding)
            for kind, found in by_kind.items():
                worst = max(found, key=lambda finding: finding.cost)
                cost = sum(finding.cost for finding in found)
                self._count(record, kind, cost, worst.start, worst.what)
        self._rows[record.metric] += 1

    def greatest(self) -> list[dict[str, Any]]:
        """By the points that each takes from its metric's score."""
        losses: dict[object, dict[str, Any]] = {}
        for (metric, kind), loss in self._kinds.items():
            # A missing clip costs the same on many metrics, and would crowd out the findings.
            key = (kind == WITHHELD or metric, kind, loss.rows, self._rows[metric], *loss.worst)
            entry = {
                "metrics": [],
                "kind": f"the finding is like “{loss.worst[0].what}”" if _BLANK in kind else kind,
                "rows": loss.rows,
                "of": self._rows[metric],
                "points": loss.points / self._rows[metric],
                "worst": [example._asdict() for example in loss.worst],
            }
            losses.setdefault(key, entry)["metrics"].append(metric)
        return heapq.nlargest(KINDS_SHOWN, losses.values(), key=lambda loss: loss["points"])

    def _count(self, record: Record, kind: str, cost: float, time: float, what: str) -> None:
        key = record.metric, kind
        if cost >= LEAST_COST and (key in self._kinds or len(self._kinds) < KINDS_COUNTED):
            loss = self._kinds[key]
            example = Example(cost, record.sample_id, record.seed, time, what)
            loss.rows += 1
            loss.points += cost
            loss.worst = heapq.nlargest(EXAMPLES_SHOWN, [*loss.worst, example])


def _findings(listed: object) -> Iterator[Finding]:
    """A user's tool may put anything in `details`; the page shows the rest as raw details."""
    for entry in listed if isinstance(listed, list) else ():
        with suppress(ValidationError):
            yield Finding.model_validate(entry)


def _kind(what: str) -> str:
    general = _PARTICULARS.sub(_BLANK, _ASIDE.sub("", what))
    return _SEEN.sub("a subject", _HEARD.sub("a reference", general))
