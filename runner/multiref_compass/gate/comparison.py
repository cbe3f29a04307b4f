"""The regression gate: is a candidate within a margin of a baseline, and above its floors?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import ExitStatus
from multiref_compass.gate.floors import FloorVerdict, judge_floor
from multiref_compass.gate.inputs import column_notes, same_clips
from multiref_compass.gate.margins import GivenMargins
from multiref_compass.gate.side import Side, check_comparable, open_baseline, open_side
from multiref_compass.gate.terms import Terms, is_left_out, why_unfit
from multiref_compass.gate.verdict import MetricVerdict, Verdict, judge, judge_in_order, unchanged
from multiref_compass.planning.shortfall import length_caveats
from multiref_compass.runs.remarks import remarks
from multiref_compass.stats.candidate_rows import Pairs
from multiref_compass.stats.intervals import Test
from multiref_compass.stats.sequential import prompt_order

_SAME_CLIPS = "The candidate's clips are the baseline's, byte for byte."
_STATUSES = {
    Verdict.PASS: ExitStatus.DONE,
    Verdict.REGRESSION: ExitStatus.REGRESSION,
    Verdict.UNDECIDED: ExitStatus.TOO_LITTLE_EVIDENCE,
}


@dataclass(frozen=True)
class Comparison:
    baseline_model: str
    candidate_model: str
    test: Test | Literal["sequential"]
    prompts: int  # the baseline's
    metrics: dict[str, MetricVerdict]  # those with a margin
    floors: dict[str, FloorVerdict]
    infos: dict[str, MetricInfo]
    left_out: dict[str, str]  # metric -> why it is not in the gate
    caveats: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        verdicts = {one.verdict for part in (self.metrics, self.floors) for one in part.values()}
        if Verdict.REGRESSION in verdicts:
            return Verdict.REGRESSION
        return Verdict.PASS if verdicts == {Verdict.PASS} else Verdict.UNDECIDED

    @property
    def exit_status(self) -> ExitStatus:
        return _STATUSES[self.verdict]


def compare(
    baseline: Path,
    candidate: Path,
    margin: GivenMargins = (),
    *,
    baseline_model: str | None = None,
    candidate_model: str | None = None,
    **flags: Any,  # the rest of the Terms
) -> Comparison:
    terms = Terms(margin, **flags)
    old = open_baseline(baseline, baseline_model)
    return compare_sides(old, open_side(candidate, candidate_model, "--candidate-model"), terms)


def compare_sides(old: Side, new: Side, terms: Terms) -> Comparison:
    new = new.against(old)
    names, seed = terms.chosen(old), terms.order_seed
    common = [name for name in names if name in new.scores.metrics]
    checked = [name for name in common if not _indicative(old, name) or not _indicative(new, name)]
    check_comparable(old, new, [name for name in checked if not is_left_out(name, old)])

    # In order, the metrics were fixed before the candidate had any result.
    others = [new] if seed is None else []
    unfit = {name: reason for name in names if (reason := why_unfit(name, old, *others))}
    left_out = {name: why for name, why in unfit.items() if not terms.insists_on(name, old)}
    gated = [name for name in names if name not in left_out]
    barred = {name: "the candidate's run lacks this metric" for name in names if name not in common}
    barred |= unfit
    rules = terms.rules(old, [name for name in names if name not in unfit])
    prompts = old.prompts if seed is None else prompt_order(old.prompts, seed)
    # VideoAutoBench scores answers: its videos belong to the questions, and never differ.
    scores_clips = old.run is not None and old.run.config.protocol != "autobench"
    is_same = scores_clips and same_clips(old.samples, new.samples, old.prompt_of)

    def on_margin(name: str) -> MetricVerdict:
        if why := barred.get(name):
            return MetricVerdict(terms.margins.of(name), reason=why, obstacle=why)
        pairs = Pairs.of(old.rows(name, prompts), new.rows(name, prompts))
        found = judge(pairs, rules[name]) if seed is None else judge_in_order(pairs, rules[name])
        return unchanged(found) if is_same else found

    def on_floor(name: str, floor: float) -> FloorVerdict:
        if why := barred.get(name):
            return FloorVerdict(floor, Verdict.UNDECIDED, why)
        return judge_floor(floor, name, old, new)

    if not terms.metrics:
        added = [name for name in new.scores.metrics if name not in old.scores.metrics]
        left_out |= dict.fromkeys(added, "the baseline's run lacks it")
    return Comparison(
        baseline_model=old.model,
        candidate_model=new.model,
        test=terms.test if seed is None else "sequential",
        prompts=len(prompts),
        metrics={name: on_margin(name) for name in gated if terms.needs_margin(name)},
        floors={name: on_floor(name, floor) for name, floor in terms.floors_of(gated).items()},
        infos={name: old.scores.metrics[name].info for name in gated},
        left_out=left_out,
        caveats=tuple(dict.fromkeys([*[_SAME_CLIPS] * is_same, *_notes(old, new, gated)])),
    )


def _notes(old: Side, new: Side, metrics: Sequence[str]) -> Iterator[str]:
    yield from (*old.scores.caveats, *new.scores.caveats, *column_notes(old.samples, new.samples))
    yield from length_caveats([old.scores, new.scores])
    sides = {"the baseline": old, "the candidate": new}
    for name in filter(new.scores.metrics.__contains__, metrics):
        noticed = {label: s.scores.metrics[name].noticed[s.model] for label, s in sides.items()}
        yield from remarks(name, new.scores.metrics[name].info, noticed)


def _indicative(side: Side, name: str) -> bool:
    return name in side.scores.metrics and side.scores.metrics[name].info.indicative
