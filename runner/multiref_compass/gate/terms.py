"""What the user asks of a candidate, and which metrics can be held to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from multiref_compass.errors import InputError
from multiref_compass.gate.margins import Floors, Margins
from multiref_compass.gate.side import Side
from multiref_compass.gate.verdict import Rule
from multiref_compass.stats.intervals import Test
from multiref_compass.stats.values import ERRORS, Outcome


@dataclass(frozen=True)
class Terms:
    margins: Margins
    metrics: Sequence[str] = ()  # none: all that the baseline can be held to
    test: Test = "bounded"
    allowed_errors: int = 0  # rows of one metric
    order_seed: int | None = None  # set where the prompts are judged one after another
    floors: Floors = field(default_factory=Floors)

    def __post_init__(self) -> None:
        if not (self.margins.by_metric or self.floors.by_metric):
            raise InputError("give a --margin, such as 0.2, or a --floor, such as clip_health=2")
        if self.test not in get_args(Test):
            raise InputError(f"--test is {self.test!r}; write {' or '.join(get_args(Test))}")
        if not isinstance(self.allowed_errors, int | np.integer) or self.allowed_errors < 0:
            raise InputError(f"--allow-errors is {self.allowed_errors!r}; give 0 or more rows")
        if self.order_seed is not None and self.test == "t":
            raise InputError(
                "gate cannot take --test t: a t bound that is checked after each prompt gives too "
                "many false verdicts; run evaluate, and then compare --test t"
            )

    def chosen(self, baseline: Side) -> list[str]:
        """Those with a margin or a floor. A floor brings its metric in, whatever `metrics` are."""
        self.floors.check_names(baseline.scores.metrics)
        is_broad = self.metrics or self.margins.by_metric or None in self.floors.by_metric
        names = baseline.scores.chosen(self.metrics) if is_broad else []
        return list(dict.fromkeys([*names, *self.floors.named]))

    def needs_margin(self, name: str) -> bool:
        """Of a chosen metric: a floor alone will do."""
        is_listed = name in self.metrics or not self.metrics
        return self.floors.get(name) is None or (is_listed and self.margins.get(name) is not None)

    def insists_on(self, name: str, baseline: Side) -> bool:
        """Whether a metric that cannot be in the gate forbids a pass, and does not drop out."""
        named = [*self.metrics, *self.margins.named, *self.floors.named]
        return name in named or is_left_out(name, baseline)

    def rules(self, baseline: Side, fit: Sequence[str]) -> dict[str, Rule]:
        gated = list(filter(self.needs_margin, fit))
        self.margins.check(baseline.scores.metrics, gated)
        shared = len(gated), self.test, self.allowed_errors
        return {name: Rule(self.margins[name], *shared) for name in gated}

    def floors_of(self, names: Sequence[str]) -> dict[str, float]:
        return {name: floor for name in names if (floor := self.floors.get(name))}


def metric_names(given: str | Sequence[str]) -> list[str]:
    """From a list or a comma list. None stands for all."""
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
    return [] if names == ["all"] else list(filter(None, names))


def why_unfit(name: str, baseline: Side, *others: Side) -> str:
    """Empty if the metric belongs in the gate. One with errors stays in it, and cannot pass."""
    sides = [side for side in (baseline, *others) if name in side.scores.metrics]
    if is_left_out(name, baseline):
        return "the baseline lacked its weights; score that again, or name the rest in --metrics"
    if any(side.scores.metrics[name].info.indicative for side in sides):
        return "its scores are indicative only"
    outcomes = [side.rows(name, side.prompts)[0] for side in sides]
    has_errors = any(np.isin(outcome, ERRORS).any() for outcome in outcomes)
    has_scores = (outcomes[0] == Outcome.SCORED).any()
    return "" if has_errors or has_scores else "the baseline has no score"


def is_left_out(name: str, side: Side) -> bool:
    return side.scores.metrics[name].info.is_left_out
