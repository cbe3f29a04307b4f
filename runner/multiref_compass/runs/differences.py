"""Refuses to compare two runs that differ in anything but the generator."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from metric_tools.storage.store import digest
from multiref_compass.catalogue.methods import describe_change, is_current, same_method
from multiref_compass.catalogue.metric_info import MetricInfo
from multiref_compass.errors import InputError, refuse
from multiref_compass.manifest.asking import question_of
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.contents import CHECKLISTS
from multiref_compass.runs.folder import Run
from multiref_compass.runs.grid import Place, Scores, seed_order
from multiref_compass.runs.judge_versions import CHECKLIST
from multiref_compass.stats.candidate_rows import Rows
from multiref_compass.stats.values import Outcome

InfoPair = tuple[MetricInfo, MetricInfo]  # the baseline's, then the candidate's
_EXAMPLES = 3
_SCORE_AGAIN = "evaluate both again, with an empty --result-cache"


@dataclass(frozen=True)
class Side:
    """One model in one run."""

    folder: Path
    scores: Scores
    model: str
    baseline: "Side | None" = None  # for a candidate: it says which ids are one prompt

    @property
    def run(self) -> Run | None:
        return Run(self.folder, self.scores.config) if self.scores.config else None

    @cached_property
    def prompt_of(self) -> dict[str, str]:
        """By sample id, for the ids of the prompts that the model has a row for."""
        return {name: p for name, p in self._grouping.items() if p in self._places}

    @cached_property
    def prompts(self) -> list[str]:
        """Those for which the model has a row."""
        return list(self._places)

    def rows(self, name: str, prompts: Sequence[str]) -> Rows:
        """One metric's rows on these prompts, which the run may lack."""
        metric = self.scores.metrics[name]
        shape = len(prompts), max(map(len, self._places.values()), default=1)
        outcome, score = np.full(shape, Outcome.ABSENT, np.int8), np.full(shape, np.nan)
        for number, prompt in enumerate(prompts):
            for seed, place in enumerate(self._places.get(prompt, ())):
                outcome[number, seed] = metric.row_outcome[place]
                score[number, seed] = metric.row_score[place]
        return outcome, score

    def judge_versions(self, name: str, prompt: str) -> set[str]:
        versions = self.scores.metrics[name].row_version
        return {versions[place] for place in self._places.get(prompt, ())} - {""}

    @cached_property
    def _grouping(self) -> dict[str, str]:
        """An id that only the candidate has is a prompt of its own, and is not compared."""
        if self.baseline is None:
            return self.scores.prompt_of
        return {name: name for name in self.scores.prompt_of} | self.baseline.prompt_of

    @cached_property
    def _places(self) -> dict[str, list[Place]]:
        """By prompt, in the order of the seeds."""
        rows = defaultdict(list)
        for row in self.scores.places:
            if row[1] == self.model:
                rows[self._grouping[row[0]]].append(row)
        return {
            prompt: [self.scores.places[row] for row in sorted(own, key=seed_order)]
            for prompt, own in rows.items()
        }


@dataclass(frozen=True)
class Conditions:
    """How one model was scored, or is about to be."""

    release: str
    provenance: Mapping[str, MetricInfo]
    samples: Sequence[Sample]  # with the hashes of their files
    checklists: Mapping[str, str]  # sample_id -> a digest
    run: Run | None = None  # None until it is stored

    @classmethod
    def of(cls, run: Run, model: str, metrics: Sequence[str]) -> Self:
        provenance = run.config.provenance
        used = any(CHECKLIST in provenance[name].steps for name in metrics if name in provenance)
        checklists = {
            record.sample_id: checklist_digest(record.output)
            for record in (run.records() if used else ())
            if (record.metric, record.model_name, record.status) == (CHECKLIST, model, "done")
        }
        samples = [sample for sample in run.samples() if sample.model_name == model]
        return cls(run.config.release, provenance, samples, checklists, run)


def check_comparable(baseline: Side, candidate: Side, metrics: Sequence[str]) -> None:
    """Raises an error that lists every difference."""
    problems: list[str] = []
    if not baseline.prompt_of.keys() & candidate.scores.prompt_of.keys():
        raise InputError(f"{baseline.folder} and {candidate.folder} share no sample_id")
    if baseline.run and candidate.run:
        old = Conditions.of(baseline.run, baseline.model, metrics)
        new = Conditions.of(candidate.run, candidate.model, metrics)
        problems += unequal_conditions(old, new, metrics)
        for name, (before, after) in _infos(old, new, metrics).items():
            problems += other_versions(name, before.model_versions, after.model_versions)
        problems = problems or [p for n in metrics for p in _mixed_versions(n, baseline, candidate)]
    else:
        both_csv_only = not (baseline.run or candidate.run)
        for name in metrics:
            infos = baseline.scores.metrics[name].info, candidate.scores.metrics[name].info
            problems += _known_differences(name, *infos, both_csv_only)
    refuse(f"the comparison of {baseline.folder} with {candidate.folder}", problems)


def unequal_conditions(old: Conditions, new: Conditions, metrics: Sequence[str]) -> list[str]:
    """All that can be known before the candidate is scored, each with its cure."""
    infos = _infos(old, new, metrics)
    changed = {
        name: (before, after)
        for name, (before, after) in infos.items()
        if before.tool == after.tool and not same_method(name, before, after)
    }
    problems = _other_methods(changed, (old, new), infos, metrics)
    for name, (before, after) in infos.items():
        if name not in changed:  # a new method may come with new options and weights
            problems += _differences(name, setup_of(before), setup_of(after))
    return [*problems, *_other_prompts(old, new), *_other_checklists(old, new)]


def checklist_digest(output: dict[str, Any] | None) -> str:
    """The same for a checklist as it was made and as it is read back, with its empty lists."""
    return digest({key: value for key, value in (output or {}).items() if value != []})


def how_to_complete(run: Run) -> str:
    """The command that scores what a run did not reach, and takes the rest from its cache."""
    settings = run.config.settings
    words = ["--repeat", str(run.folder), "--output", f"{run.folder.resolve()}-complete"]
    if address := settings.get("judge_base_url"):
        words += ["--judge-base-url", address]
    if (cache := settings.get("result_cache")) and Path(cache).is_dir():
        words += ["--result-cache", cache]
    return f"multiref-compass evaluate {shlex.join(words)}"


def _infos(old: Conditions, new: Conditions, metrics: Sequence[str]) -> dict[str, InfoPair]:
    """Of the metrics, and then of their steps."""

    def pair(name: str) -> InfoPair:
        return old.provenance.get(name, MetricInfo()), new.provenance.get(name, MetricInfo())

    steps = [step for name in metrics for info in pair(name) for step in info.steps]
    # Checklists are compared themselves, so it does not matter who made them.
    return {name: pair(name) for name in (*metrics, *steps) if name != CHECKLIST}


def _other_methods(
    changed: Mapping[str, InfoPair],
    sides: tuple[Conditions, Conditions],
    infos: Mapping[str, InfoPair],
    metrics: Sequence[str],
) -> list[str]:
    """One problem for each task, and the cures after the last."""
    releases = sides[0].release, sides[1].release
    lines = [f"{name}: {describe_change(name, *pair, releases)}" for name, pair in changed.items()]
    if not lines:
        return []
    for place, side in enumerate(sides):
        if side.run and not all(is_current(pair[place], name) for name, pair in changed.items()):
            lines[-1] += f"\n{how_to_rescore(side.run)}"
    if alike := [name for name in metrics if not changed.keys() & {name, *infos[name][0].steps}]:
        lines[-1] += f"\nOr compare the rest: add --metrics {shlex.quote(','.join(alike))}"
    return lines


def setup_of(info: MetricInfo) -> dict[str, Any]:
    """All that can change a score. Devices and images cannot, beyond rounding."""
    return {
        "back end": info.backend,
        "judge": info.judge,
        "list of steps": info.steps,
        "tool": info.tool,
        **{f"option {key}": value for key, value in info.options.items()},
        **{f"weight file {file}": weight.sha256 for file, weight in info.weights.items()},
    }


def _differences(name: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in old | new:
        if old.get(key) != new.get(key):
            yield (
                f"{name}: the {key} differs ({old.get(key)!r}, then {new.get(key)!r}); "
                "evaluate both with the same release and options"
            )


def _known_differences(
    name: str, old: MetricInfo, new: MetricInfo, both_csv_only: bool
) -> Iterator[str]:
    """CSV-only folders name a back end and judge only if we wrote them."""
    known: list[dict[str, Any]] = [{}, {}]
    for facts, info in zip(known, (old, new), strict=True):
        if old.backend and new.backend:
            facts |= {"back end": info.backend, "judge": info.judge}
        if both_csv_only:
            facts["scale of the scores"] = info.options.get("scale", [1, 5])
    return _differences(name, *known)


def other_versions(name: str, old: list[str], new: list[str]) -> list[str]:
    """A judge's name may stay while its server changes the model behind it."""
    if not old or not new or set(old) & set(new):
        return []
    change = f"the judge's version differs ({', '.join(old)}, then {', '.join(new)})"
    return [f"{name}: {change}; {_SCORE_AGAIN}"]


def _mixed_versions(name: str, baseline: Side, candidate: Side) -> list[str]:
    """Each run may span two versions, if every prompt had the same one on both sides."""
    mixed = []
    for prompt in baseline.prompts:
        old, new = (side.judge_versions(name, prompt) for side in (baseline, candidate))
        if old and new and len(old | new) > 1:
            mixed.append(prompt)
    return [f"{name}: the judge's version differs for {_some(mixed)}; {_SCORE_AGAIN}"] * bool(mixed)


def _other_prompts(baseline: Conditions, candidate: Conditions) -> list[str]:
    """Each row is held to the baseline's of the same seed, or else to its first."""
    by_seed = {(s.sample_id, s.seed): s for s in baseline.samples}
    first = {s.sample_id: s for s in reversed(baseline.samples)}
    changed: dict[str, dict[str, None]] = {}
    for sample in candidate.samples:
        if asked := by_seed.get((sample.sample_id, sample.seed), first.get(sample.sample_id)):
            old, new = question_of(asked), question_of(sample)
            for field in old | new:
                if old.get(field) != new.get(field):
                    changed.setdefault(field, {})[sample.sample_id] = None
    return [
        f"{field} differs for {_some([*ids])}; evaluate both on the same prompts and references"
        for field, ids in changed.items()
    ]


def _other_checklists(baseline: Conditions, candidate: Conditions) -> list[str]:
    old, new = baseline.checklists, candidate.checklists
    ids = [sample_id for sample_id in old if new.get(sample_id, old[sample_id]) != old[sample_id]]
    if not (ids and baseline.run):
        return []
    file = baseline.run.folder / CHECKLISTS
    cure = f"evaluate the candidate with --checklists {file}"
    if candidate.run is None:  # it was given that file
        cure = f"{file} is not what the baseline was scored with; evaluate the baseline again"
    return [f"the checklist differs for {_some(ids)}; {cure}"]


def _some(ids: list[str]) -> str:
    more = len(ids) - _EXAMPLES
    return ", ".join(map(repr, ids[:_EXAMPLES])) + (f" and {more} more" if more > 0 else "")


def how_to_rescore(run: Run) -> str:
    """Names the run's own cache, since that is where its judge's replies are."""
    settings, free = run.config.settings, "judge replies in its cache are not paid for again"
    if run.config.protocol != "multiref":
        return f"To rescore {run.folder}, run the command that made it again; {free}."
    words = ["--rescore", str(run.folder), "--output", f"{run.folder.resolve()}-rescored"]
    if address := settings.get("judge_base_url"):
        words += ["--judge-base-url", address]
    if (results := settings.get("result_cache")) and Path(results).is_dir():
        words += ["--result-cache", results]
    return f"Rescore {run.folder} ({free}):\n  multiref-compass evaluate {shlex.join(words)}"
