"""The regression gate: is a candidate no worse than a baseline, within a margin?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import ExitStatus, InputError
from multiref_compass.gate.margins import GivenMargins, Margins
from multiref_compass.gate.side import Side, check_comparable, open_baseline, open_side
from multiref_compass.gate.verdict import MetricVerdict, Rule, Verdict, judge, judge_in_order
from multiref_compass.runs.remarks import remarks
from multiref_compass.stats.candidate_rows import Pairs
from multiref_compass.stats.intervals import Test
from multiref_compass.stats.sequential import prompt_order
from multiref_compass.stats.values import ERRORS, Outcome

_STATUSES = {
    Verdict.PASS: ExitStatus.DONE,
    Verdict.REGRESSION: ExitStatus.REGRESSION,
    Verdict.UNDECIDED: ExitStatus.TOO_LITTLE_EVIDENCE,
}


@dataclass(frozen=True)
class Terms:
    """What the user asks of a candidate."""

    margins: Margins
    metrics: Sequence[str] = ()  # none: all that the baseline can be held to
    test: Test = "bounded"
    allowed_errors: int = 0  # rows of one metric
    order_seed: int | None = None  # set where the prompts are judged one after another

    def __post_init__(self) -> None:
        if self.test not in get_args(Test):
            raise InputError(f"--test is {self.test!r}; write {' or '.join(get_args(Test))}")
        if not isinstance(self.allowed_errors, int | np.integer) or self.allowed_errors < 0:
            raise InputError(f"--allow-errors is {self.allowed_errors!r}; give 0 or more rows")
        if self.order_seed is not None and self.test == "t":
            raise InputError(
                "gate cannot take --test t: a t bound that is checked after each prompt gives too "
                "many false verdicts; run evaluate, and then compare --test t"
            )

    def insists_on(self, name: str, baseline: Side) -> bool:
        """Whether a metric that cannot be in the gate forbids a pass, and does not drop out."""
        return bool(self.metrics) or name in self.margins.by_metric or is_left_out(name, baseline)

    def rules(self, baseline: Side, gated: Sequence[str]) -> dict[str, Rule]:
        self.margins.check(baseline.scores.metrics, gated)
        shared = len(gated), self.test, self.allowed_errors
        return {name: Rule(self.margins[name], *shared) for name in gated}


@dataclass(frozen=True)
class Comparison:
    baseline_model: str
    candidate_model: str
    test: Test | Literal["sequential"]
    prompts: int  # the baseline's
    metrics: dict[str, MetricVerdict]
    infos: dict[str, MetricInfo]
    left_out: dict[str, str]  # metric -> why it is not in the gate
    caveats: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        verdicts = {metric.verdict for metric in self.metrics.values()}
        if Verdict.REGRESSION in verdicts:
            return Verdict.REGRESSION
        return Verdict.PASS if verdicts == {Verdict.PASS} else Verdict.UNDECIDED

    @property
    def exit_status(self) -> ExitStatus:
        return _STATUSES[self.verdict]


def compare(
    baseline: Path,
    candidate: Path,
    margin: GivenMargins,
    *,
    baseline_model: str | None = None,
    candidate_model: str | None = None,
    metrics: str | Sequence[str] = (),
    test: Test = "bounded",
    allow_errors: int = 0,
) -> Comparison:
    terms = Terms(Margins.parse(margin), metric_names(metrics), test, allow_errors)
    old = open_baseline(baseline, baseline_model)
    return compare_sides(old, open_side(candidate, candidate_model, "--candidate-model"), terms)


def compare_sides(old: Side, new: Side, terms: Terms) -> Comparison:
    new = replace(new, baseline=old)
    names, seed = old.scores.chosen(terms.metrics), terms.order_seed
    common = [name for name in names if name in new.scores.metrics]
    checked = [name for name in common if not _indicative(old, name) or not _indicative(new, name)]
    check_comparable(old, new, [name for name in checked if not is_left_out(name, old)])

    # In order, the metrics were fixed before the candidate had any result.
    others = [new] if seed is None else []
    unfit = {name: reason for name in names if (reason := why_unfit(name, old, *others))}
    prompts = old.prompts if seed is None else prompt_order(old.prompts, seed)
    verdicts = {}
    for name, rule in terms.rules(old, [name for name in names if name not in unfit]).items():
        if name not in common:
            verdicts[name] = _barred(rule.margin, "the candidate's run lacks this metric")
            continue
        pairs = Pairs.of(old.rows(name, prompts), new.rows(name, prompts))
        verdicts[name] = judge(pairs, rule) if seed is None else judge_in_order(pairs, rule)
    barred = {name: why for name, why in unfit.items() if terms.insists_on(name, old)}
    verdicts |= {name: _barred(terms.margins.get(name), why) for name, why in barred.items()}
    left_out = {name: why for name, why in unfit.items() if name not in barred}
    if not terms.metrics:
        added = [name for name in new.scores.metrics if name not in old.scores.metrics]
        left_out |= dict.fromkeys(added, "the baseline's run lacks it")
    infos = {name: old.scores.metrics[name].info for name in verdicts}
    notes = tuple(dict.fromkeys(_notes(old, new, list(verdicts))))
    test: Test | Literal["sequential"] = terms.test if seed is None else "sequential"
    return Comparison(old.model, new.model, test, len(prompts), verdicts, infos, left_out, notes)


def metric_names(given: str | Sequence[str]) -> list[str]:
    """From a list or a comma list. None stands for all."""
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
    return [] if names == ["all"] else list(filter(None, names))


def why_unfit(name: str, baseline: Side, *others: Side) -> str:
    """Empty if the metric belongs in the gate. One with errors stays in it, and cannot pass."""
    sides = [side for side in (baseline, *others) if name in side.scores.metrics]
    if is_left_out(name, baseline):
        return "the baseline lacked its weights; score that again, or name the rest in --metrics"
    if any(_indicative(side, name) for side in sides):
        return "its scores are indicative only"
    outcomes = [side.rows(name, side.prompts)[0] for side in sides]
    has_errors = any(np.isin(outcome, ERRORS).any() for outcome in outcomes)
    has_scores = (outcomes[0] == Outcome.SCORED).any()
    return "" if has_errors or has_scores else "the baseline has no score"


def is_left_out(name: str, side: Side) -> bool:
    return side.scores.metrics[name].info.is_left_out


def _barred(margin: float | None, obstacle: str) -> MetricVerdict:
    return MetricVerdict(margin, reason=obstacle, obstacle=obstacle)


def _notes(old: Side, new: Side, metrics: Sequence[str]) -> Iterator[str]:
    yield from (*old.scores.caveats, *new.scores.caveats)
    sides = {"the baseline": old, "the candidate": new}
    for name in filter(new.scores.metrics.__contains__, metrics):
        noticed = {label: s.scores.metrics[name].noticed[s.model] for label, s in sides.items()}
        yield from remarks(name, new.scores.metrics[name].info, noticed)


def _indicative(side: Side, name: str) -> bool:
    return name in side.scores.metrics and side.scores.metrics[name].info.indicative
