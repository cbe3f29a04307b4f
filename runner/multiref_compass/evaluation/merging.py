"""Joins the run folders of `--shard` into the one that an unsharded run would have written."""

import heapq
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.catalogue.prices import total
from multiref_compass.engine.signals import interrupt_deferred
from multiref_compass.errors import InputError
from multiref_compass.evaluation.finishing import Finished, finishing, write_record
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs import contents, output
from multiref_compass.runs.differences import Difference, differences, refuse_differences
from multiref_compass.runs.folder import Run, open_run
from multiref_compass.runs.provenance import Conditions
from multiref_compass.runs.record import Record, RunConfig, Work
from multiref_compass.settings import OPERATIONAL

_ORIGINS = ("environments", "stacks", "devices", "model_versions")


def merge_shards(folders: Sequence[Path], merged: Path, *, overwrite: bool = False) -> Finished:
    runs = [open_run(folder) for folder in folders]
    if any(os.path.realpath(merged) == os.path.realpath(folder) for folder in folders):
        raise InputError("--output must not be one of the shards")
    gaps = [Difference("", problem, ()) for problem in _gaps(runs)]
    refuse_differences("this set of shards", [*gaps, *_mismatches(runs)])
    samples = sorted((sample for run in runs for sample in run.samples()), key=lambda s: s.row)
    config = _config(runs, merged)
    claim = output.claimed(merged, config, samples, overwrite=overwrite)
    with finishing(merged, config) as finish, interrupt_deferred(), claim as draft:
        write_record(draft, config, samples, _records(runs, samples, config))
        for run in runs:
            for name in contents.artifacts(run.folder):
                if (run.folder / name).is_file():
                    (draft / name).parent.mkdir(exist_ok=True)
                    shutil.copyfile(run.folder / name, draft / name)
        return finish(draft)


def _gaps(runs: Sequence[Run]) -> list[str]:
    given = [str(run.config.settings.get("shard") or "") for run in runs]
    problems = [f"{r.folder} is not a shard" for r, s in zip(runs, given, strict=True) if not s]
    counts = {int(shard.partition("/")[2]) for shard in given if shard}
    if len(counts) > 1:
        return [*problems, f"the shards are from different splits: {', '.join(given)}"]
    indices = [int(shard.partition("/")[0]) for shard in given if shard]
    for count in counts:
        for index in range(1, count + 1):
            if (times := indices.count(index)) != 1:
                problems.append(f"shard {index}/{count} is {'repeated' if times else 'missing'}")
    unfinished = (run for run in runs if run.config.state != "complete")
    return problems + [f"{run.folder} was interrupted; run it again" for run in unfinished]


def _mismatches(runs: Sequence[Run]) -> list[Difference]:
    """Shards share no prompt, so the judge's version may differ, as it may within one run."""
    found, releases = differences(*map(_conditions, runs)), sorted({r.config.release for r in runs})
    cure = "Run every shard with the same manifest and options."
    if len(releases) > 1:
        cure = f"Releases {' and '.join(releases)} made them; run every shard with one."
    return [difference._replace(cures=[cure]) for difference in found]


def _conditions(run: Run) -> Conditions:
    config, own = run.config, OPERATIONAL | {"shard"}
    facts = {f"option {name}": value for name, value in config.settings.items() if name not in own}
    facts |= {
        "hash of the manifest's rows": config.manifest_sha256,
        "list of metrics": config.metrics,
    }
    named = {("", name): value for name, value in facts.items()}
    return replace(Conditions.of(run), name=str(run.folder), facts=named)


def _config(runs: Sequence[Run], merged: Path) -> RunConfig:
    configs = [run.config for run in runs]
    work = Work(
        tasks_run=sum(config.work.tasks_run for config in configs),
        tasks_cached=sum(config.work.tasks_cached for config in configs),
        workers_started=sum(config.work.workers_started for config in configs),
        usage=total(config.work.usage for config in configs),
    )
    first, place = configs[0], str(merged.absolute())
    return first.model_copy(
        update={
            "output": place,
            "started": min(config.started for config in configs),
            "settings": first.settings | {"shard": "", "output": place},
            "checklists_sha256": "",
            "logs": [],
            "provenance": {n: _info([c.provenance[n] for c in configs]) for n in first.provenance},
            "work": work,
        }
    )


def _info(infos: Sequence[MetricInfo]) -> MetricInfo:
    origins = {f: sorted({item for info in infos for item in getattr(info, f)}) for f in _ORIGINS}
    return max(infos, key=lambda info: bool(info.environments)).model_copy(update=origins)


def _records(runs: Sequence[Run], samples: Sequence[Sample], config: RunConfig) -> Iterable[Record]:
    """In the order of an unsharded run."""
    places = {name: place for place, name in enumerate(config.provenance)}
    rows = {sample.identity: sample.row for sample in samples}
    records = (run.records() for run in runs)
    return heapq.merge(*records, key=lambda record: (places[record.metric], rows[record.identity]))
