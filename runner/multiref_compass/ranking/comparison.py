"""The regression gate: is a candidate no worse than a baseline, within a margin?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.errors import InputError
from multiref_compass.ranking.comparability import Side, check_comparable
from multiref_compass.ranking.grid import Outcome
from multiref_compass.ranking.remarks import remarks
from multiref_compass.ranking.scores import load_scores
from multiref_compass.ranking.standings import caveats
from multiref_compass.ranking.statistics import ALPHA, Floats, Interval, mean, mean_interval
from multiref_compass.runs.record import MetricInfo

SPAN = HIGHEST_SCORE - LOWEST_SCORE
# Both runs were asked the same, so a skip that only one has is the doing of its own video.
_NO_OUTPUT = (Outcome.OUTPUT_MISSING, Outcome.NOT_APPLICABLE)


class Verdict(StrEnum):
    PASS = "pass"
    REGRESSION = "regression"
    UNDECIDED = "too little evidence"


@dataclass(frozen=True)
class MetricVerdict:
    info: MetricInfo
    verdict: Verdict
    obstacle: str = ""  # what forbids a pass, whatever the bounds
    pairs: int = 0
    counted_lowest: int = 0  # the pairs in which the candidate has no output
    baseline_mean: float | None = None  # over the pairs
    candidate_mean: float | None = None
    difference: float | None = None  # candidate minus baseline
    bounds: Interval | None = None  # the upper one is corrected over all metrics


@dataclass(frozen=True)
class Comparison:
    baseline_model: str
    candidate_model: str
    margin: float
    metrics: dict[str, MetricVerdict]
    left_out: dict[str, str]  # metric -> why it is not in the gate
    caveats: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        verdicts = {metric.verdict for metric in self.metrics.values()}
        if Verdict.REGRESSION in verdicts:
            return Verdict.REGRESSION
        return Verdict.PASS if verdicts == {Verdict.PASS} else Verdict.UNDECIDED


def compare(
    baseline: Path,
    candidate: Path,
    margin: float,
    *,
    baseline_model: str | None = None,
    candidate_model: str | None = None,
    metrics: Sequence[str] = (),
) -> Comparison:
    """Gates on `metrics`, or else on all that the baseline can be held to."""
    if not 0 <= margin < SPAN:
        raise InputError(f"--margin is on the 1-5 scale: give at least 0 and less than {SPAN:g}")
    old = _side(baseline, baseline_model, "--baseline-model")
    new = _side(candidate, candidate_model, "--candidate-model")
    if unknown := [name for name in metrics if name not in old.scores.metrics]:
        raise InputError(
            f"{baseline} has no metric {unknown[0]!r}; it has {', '.join(old.scores.metrics)}"
        )
    names = list(dict.fromkeys(metrics or old.scores.metrics))
    common = [name for name in names if name in new.scores.metrics]
    checked = [name for name in common if not _indicative(old, name) or not _indicative(new, name)]
    unchecked = check_comparable(old, new, checked)

    unfit = {name: reason for name in names if (reason := _why_unfit(old, new, name))}
    tests = len(names) - len(unfit)
    verdicts = {name: _judge(old, new, name, margin, tests) for name in names if name not in unfit}
    if metrics:  # one that was asked for by name must not drop out of the gate
        for name, reason in unfit.items():
            verdicts[name] = MetricVerdict(old.scores.metrics[name].info, Verdict.UNDECIDED, reason)
        left_out = {}
    else:
        added = [name for name in new.scores.metrics if name not in old.scores.metrics]
        left_out = unfit | dict.fromkeys(added, "the baseline's run lacks it")
    notes = dict.fromkeys([*caveats(old.scores.config), *caveats(new.scores.config), *unchecked])
    notes |= dict.fromkeys(
        r for name in common if name in verdicts for r in _remarks(old, new, name)
    )
    return Comparison(old.model, new.model, margin, verdicts, left_out, tuple(notes))


def _side(folder: Path, model: str | None, flag: str) -> Side:
    scores = load_scores(folder)
    if model is None and len(scores.models) == 1:
        model = scores.models[0]
    if model is None or model not in scores.models:
        known = ", ".join(map(repr, scores.models))
        raise InputError(f"{folder} has the models {known}; name one of them with {flag}")
    return Side(folder, scores, model)


def _remarks(old: Side, new: Side, name: str) -> list[str]:
    sides = {"the baseline": old, "the candidate": new}
    noticed = {label: s.scores.metrics[name].noticed[s.model] for label, s in sides.items()}
    return remarks(name, new.scores.metrics[name].info, noticed)


def _indicative(side: Side, name: str) -> bool:
    return name in side.scores.metrics and side.scores.metrics[name].info.indicative


def _why_unfit(old: Side, new: Side, name: str) -> str:
    if _indicative(old, name) or _indicative(new, name):
        return "its scores are indicative only"
    outcome, _ = _rows(old, name, old.scores.prompts)
    if not (outcome == Outcome.SCORED).any() and not _errors(old, name) + _errors(new, name):
        return "the baseline has no score"
    return ""


def _judge(old: Side, new: Side, name: str, margin: float, tests: int) -> MetricVerdict:
    undecided = MetricVerdict(old.scores.metrics[name].info, Verdict.UNDECIDED)
    if name not in new.scores.metrics:
        return replace(undecided, obstacle="the candidate's run lacks this metric")
    old_outcome, old_score = _rows(old, name, old.scores.prompts)
    new_outcome, new_score = _rows(new, name, old.scores.prompts)
    had_score = old_outcome == Outcome.SCORED

    obstacles = {
        "error rows in the baseline": _errors(old, name),
        "error rows in the candidate": _errors(new, name),
        "rows not covered for the candidate": (new_outcome[had_score] == Outcome.NOT_COVERED).sum(),
    }
    obstacle = "; ".join(f"{what}: {count}" for what, count in obstacles.items() if count)
    dodged = had_score & np.isin(new_outcome, (*_NO_OUTPUT, Outcome.ABSENT))
    new_score = np.where(dodged, LOWEST_SCORE, new_score)
    differences = new_score - old_score
    paired = np.isfinite(differences)
    if not paired.any():
        return replace(undecided, obstacle=obstacle)

    # Output that only the candidate has earns no pass, but does speak against a regression:
    # otherwise a model that drops a random few of its clips would regress against itself.
    credited = new_score - np.where(np.isin(old_outcome, _NO_OUTPUT), LOWEST_SCORE, old_score)
    # A pass needs every metric, so its bound needs no correction. A regression needs only one.
    low = mean_interval(differences, -SPAN, SPAN).low
    high = max(mean_interval(d, -SPAN, SPAN, ALPHA / tests).high for d in (differences, credited))
    if high < -margin:
        verdict = Verdict.REGRESSION
    else:
        verdict = Verdict.PASS if low > -margin and not obstacle else Verdict.UNDECIDED
    return MetricVerdict(
        info=undecided.info,
        verdict=verdict,
        obstacle=obstacle,
        pairs=int(paired.sum()),
        counted_lowest=int(dodged.sum()),
        baseline_mean=mean(old_score[paired]),
        candidate_mean=mean(new_score[paired]),
        difference=mean(differences),
        bounds=Interval(low, high),
    )


def _errors(side: Side, name: str) -> int:
    if name not in side.scores.metrics:
        return 0
    return int((_rows(side, name, side.scores.prompts)[0] == Outcome.ERROR).sum())


def _rows(side: Side, name: str, prompts: Sequence[str]) -> tuple[NDArray[np.int8], Floats]:
    """The model's outcomes and scores on these prompts, which its run may lack."""
    metric, model = side.scores.metrics[name], side.scores.models.index(side.model)
    known = {prompt: place for place, prompt in enumerate(side.scores.prompts)}
    places = [known.get(prompt, len(known)) for prompt in prompts]
    outcome = np.append(metric.outcome[model], np.int8(Outcome.ABSENT))
    return outcome[places], np.append(metric.score[model], np.nan)[places]
