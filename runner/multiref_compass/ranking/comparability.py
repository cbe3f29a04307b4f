"""Refuses to compare two runs that differ in anything but the generator."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metric_tools.storage.store import digest
from multiref_compass.backends.methods import describe_change, how_to_rescore, is_current
from multiref_compass.errors import InputError, refuse
from multiref_compass.manifest.sample import Sample
from multiref_compass.ranking.grid import Scores
from multiref_compass.runs.contents import CHECKLISTS
from multiref_compass.runs.folder import Run
from multiref_compass.runs.record import MetricInfo

CHECKLIST = "checklist"
InfoPair = tuple[MetricInfo, MetricInfo]  # the baseline's, then the candidate's
_EXAMPLES = 3
_OWN_FIELDS = {"sample_id", "model_name", "board", "row", "file_sha256", "extra"}


@dataclass(frozen=True)
class Side:
    """One model in one run."""

    folder: Path
    scores: Scores
    model: str

    @property
    def run(self) -> Run | None:
        return Run(self.folder, self.scores.config) if self.scores.config else None


def check_comparable(baseline: Side, candidate: Side, metrics: Sequence[str]) -> list[str]:
    """Raises an error that lists every difference. Returns caveats: what could not be checked."""
    problems: list[str] = []
    caveats: list[str] = []
    old_run, new_run = baseline.run, candidate.run
    if not set(baseline.scores.prompts) & set(candidate.scores.prompts):
        raise InputError(f"{baseline.folder} and {candidate.folder} share no sample_id")
    infos = {
        name: (baseline.scores.metrics[name].info, candidate.scores.metrics[name].info)
        for name in metrics
    }
    if old_run and new_run:
        steps = dict.fromkeys(step for pair in infos.values() for i in pair for step in i.steps)
        # Checklists are compared themselves, so it does not matter who made them.
        for step in [step for step in steps if step != CHECKLIST]:
            old, new = (run.config.provenance.get(step, MetricInfo()) for run in (old_run, new_run))
            infos[step] = old, new
        changed = {
            name: (old, new)
            for name, (old, new) in infos.items()
            if old.tool == new.tool and old.method != new.method
        }
        problems += _other_methods(changed, (old_run, new_run), infos, metrics)
        for name, (old, new) in infos.items():
            if name not in changed:  # a new method may come with new options and weights
                problems += _differences(name, _setup(old), _setup(new))
            problems += _other_versions(name, old.model_versions, new.model_versions, caveats)
        problems += _other_prompts(baseline, candidate)
        if CHECKLIST in steps:
            problems += _other_checklists(baseline, candidate)
    else:
        for name, (old, new) in infos.items():
            problems += _known_differences(name, old, new, both_csv_only=not (old_run or new_run))
    refuse(f"the comparison of {baseline.folder} with {candidate.folder}", problems)
    return caveats


def _other_methods(
    changed: Mapping[str, InfoPair],
    runs: tuple[Run, Run],
    infos: Mapping[str, InfoPair],
    metrics: Sequence[str],
) -> list[str]:
    """One problem for each task, and the cures after the last."""
    releases = runs[0].config.release, runs[1].config.release
    lines = [f"{name}: {describe_change(name, *pair, releases)}" for name, pair in changed.items()]
    if not lines:
        return []
    for side, run in enumerate(runs):
        if not all(is_current(pair[side], name) for name, pair in changed.items()):
            lines[-1] += f"\n{how_to_rescore(run)}"
    if alike := [name for name in metrics if not changed.keys() & {name, *infos[name][0].steps}]:
        lines[-1] += f"\nOr compare the rest: add --metrics {shlex.quote(','.join(alike))}"
    return lines


def _setup(info: MetricInfo) -> dict[str, Any]:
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


def _other_versions(name: str, old: list[str], new: list[str], caveats: list[str]) -> list[str]:
    """A judge's name may stay while its server changes the model behind it."""
    if not old or not new or set(old) == set(new):
        return []
    change = f"{name}: the judge's version differs ({', '.join(old)}, then {', '.join(new)})"
    if set(old) & set(new):
        caveats.append(f"{change} on some rows.")
        return []
    return [f"{change}; evaluate both again, with an empty --result-cache"]


def _other_prompts(baseline: Side, candidate: Side) -> list[str]:
    old, new = (
        {s.sample_id: _question(s) for s in side.run.samples() if s.model_name == side.model}
        for side in (baseline, candidate)
        if side.run
    )
    changed: dict[str, list[str]] = {}
    for sample_id in filter(new.__contains__, old):
        for field in old[sample_id] | new[sample_id]:
            if old[sample_id].get(field) != new[sample_id].get(field):
                changed.setdefault(field, []).append(sample_id)
    return [
        f"{field} differs for {_some(ids)}; evaluate both on the same prompts and references"
        for field, ids in changed.items()
    ]


def _question(sample: Sample) -> dict[str, Any]:
    """What the generator was asked for, and is judged against. Files count by their content."""
    question = sample.model_dump(exclude=_OWN_FIELDS) | sample.extra | sample.file_sha256
    outputs = ("video_path", "audio_path", "fps")
    return {field: value for field, value in question.items() if field not in outputs}


def _other_checklists(baseline: Side, candidate: Side) -> list[str]:
    old, new = (
        {
            record.sample_id: digest(record.output)
            for record in side.run.records()
            if (record.metric, record.model_name, record.status) == (CHECKLIST, side.model, "done")
        }
        for side in (baseline, candidate)
        if side.run
    )
    ids = [sample_id for sample_id in old if new.get(sample_id, old[sample_id]) != old[sample_id]]
    cure = f"evaluate the candidate with --checklists {baseline.folder / CHECKLISTS}"
    return [f"the checklist differs for {_some(ids)}; {cure}"] if ids else []


def _some(ids: list[str]) -> str:
    more = len(ids) - _EXAMPLES
    return ", ".join(map(repr, ids[:_EXAMPLES])) + (f" and {more} more" if more > 0 else "")
