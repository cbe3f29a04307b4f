"""What the user asks of a candidate, and which metrics can be held to it."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from multiref_compass.errors import InputError
from multiref_compass.gate.margins import GivenMargins, margins_of, read_floors, read_margins
from multiref_compass.gate.side import Side
from multiref_compass.gate.verdict import Rule
from multiref_compass.stats.intervals import Test
from multiref_compass.stats.values import ERRORS, Outcome


class Terms:
    """From the flags of these names. `order_seed` is set where prompts are judged in turn."""

    def __init__(
        self,
        margin: GivenMargins = (),
        floor: GivenMargins = (),
        metrics: str | Sequence[str] = (),  # none: all that the baseline can be held to
        test: Test = "bounded",
        allow_errors: int = 0,  # rows of one metric
        order_seed: int | None = None,
    ) -> None:
        self.margins, self.floors = read_margins(margin), read_floors(floor)
        self.metrics, self.order_seed = metric_names(metrics), order_seed
        self.test, self.allowed_errors = test, allow_errors
        if not (self.margins or self.floors):
            raise InputError("give a --margin, such as 0.2, or a --floor, such as clip_health=2")
        if test not in get_args(Test):
            raise InputError(f"--test is {test!r}; write {' or '.join(get_args(Test))}")
        if not isinstance(allow_errors, int | np.integer) or allow_errors < 0:
            raise InputError(f"--allow-errors is {allow_errors!r}; give 0 or more rows")
        if order_seed is not None and test == "t":
            raise InputError(
                "gate cannot take --test t: a t bound that is checked after each prompt gives too "
                "many false verdicts; run evaluate, and then compare --test t"
            )

    def chosen(self, baseline: Side) -> list[str]:
        """Those with a margin or a floor. A floor brings its metric in, whatever `metrics` are."""
        self.floors.check_names(baseline.scores.metrics)
        is_broad = self.metrics or self.margins or None in self.floors
        names = baseline.scores.chosen(self.metrics) if is_broad else []
        return list(dict.fromkeys([*names, *self.floors.named]))

    def needs_margin(self, name: str) -> bool:
        """Of a chosen metric: a floor alone will do."""
        is_listed = name in self.metrics or not self.metrics
        return self.floors.of(name) is None or (is_listed and self.margins.of(name) is not None)

    def insists_on(self, name: str, baseline: Side) -> bool:
        """Whether a metric that cannot be in the gate forbids a pass, and does not drop out."""
        named = [*self.metrics, *self.margins.named, *self.floors.named]
        return name in named or is_left_out(name, baseline)

    def rules(self, baseline: Side, fit: Sequence[str]) -> dict[str, Rule]:
        self.margins.check_names(baseline.scores.metrics)
        gated = margins_of(self.margins, list(filter(self.needs_margin, fit)))
        shared = len(gated), self.test, self.allowed_errors
        return {name: Rule(margin, *shared) for name, margin in gated.items()}

    def floors_of(self, names: Sequence[str]) -> dict[str, float]:
        return {name: floor for name in names if (floor := self.floors.of(name))}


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
