"""Makes a probe's copies, scores them as an ordinary job, and pairs the scores."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from multiref_compass.engine.preparation import PreparedJob, mark_shortfalls
from multiref_compass.evaluation.running import run_job
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.reader import write_manifest
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.copies import Copy, make_copies, threads_for
from multiref_compass.probe.design import Alteration, Design, owing_its_length
from multiref_compass.probe.findings import Finding, Pair, Reading, Results
from multiref_compass.probe.folder import COPIES, MANIFEST, PROBE, RUN
from multiref_compass.probe.heat_map import write_heat_map
from multiref_compass.probe.recipes.reel import Reels
from multiref_compass.probe.tables import write_tables
from multiref_compass.runs.folder import open_run

ORIGINAL = "original"  # in the run, a clip is a sample, and each change is a model

Readings = Mapping[tuple[str, str, str], Reading]  # by metric, sample and model


def run_probe(design: Design) -> Results:
    """Ctrl-C raises KeyboardInterrupt, and leaves the finished copies and scores for next time."""
    folder = design.folder
    design.require_cap(rehearsal)
    with PROBE.claimed(folder, format_version=1):
        threads = threads_for(design.settings.workers)
        failures = make_copies(design.copies, threads, Reels(folder / COPIES))
        trials = [
            replace(t, copy=None, failure=failures[t.copy.path])
            if t.copy and t.copy.path in failures
            else t
            for t in design.trials
        ]
        design = replace(design, trials=trials)
        prepared = _with_copies(design, design.prepared.digests)
        mark_shortfalls(prepared.plan.tasks, prepared.digests, are_rivals=False)
        write_manifest(folder / MANIFEST, prepared.job.samples)
        run = run_job(prepared)
        if run.config.state == "interrupted":
            raise KeyboardInterrupt
        results = Results(design.samples, _findings(design, _readings(run.folder)), run.config)
        write_heat_map(folder, results)
        write_tables(folder, results)
    return results


def rehearsal(design: Design) -> PreparedJob:
    """The job for a dry run."""
    return _with_copies(design, FileDigests(), [c for c in design.copies if not c.path.is_file()])


def _with_copies(
    design: Design, digests: FileDigests, unmade: Collection[Copy] = ()
) -> PreparedJob:
    clips = [
        clip.model_copy(update={"sample_id": _sample_id(design, index), "model_name": ORIGINAL})
        for index, clip in enumerate(map(owing_its_length, design.samples))
    ]
    samples = list(clips)
    wanted = {  # a result that needs no tool is kept, since it says why there are no copies
        (clip.sample_id, ORIGINAL): {
            metric
            for metric, tasks in design.prepared.plan.rows.items()
            if (task := tasks[index]) and task.decided
        }
        for index, clip in enumerate(clips)
    }
    for trial in design.trials:
        if not trial.lacks:
            wanted[clips[trial.clip].sample_id, ORIGINAL].update(trial.metrics)
        if trial.copy:
            path, row = str(trial.copy.path), clips[trial.clip]
            altered: dict[str, object] = {"video_path": path}
            if CHANGES[trial.change].reference:
                altered = {"reference_image_paths": (path, *row.reference_image_paths[1:])}
            row = row.model_copy(update=altered | {"model_name": _model_name(trial)})
            samples.append(row)
            wanted[row.sample_id, row.model_name] = set(trial.metrics)
    samples = [row.model_copy(update={"row": n}) for n, row in enumerate(samples, 2)]
    prepared = design.job_of(
        samples,
        lambda metric, row: metric in wanted[row.sample_id, row.model_name],
        digests,
        unmade,
    )
    places = {"input": design.folder / MANIFEST, "output": design.folder / RUN}
    settings = design.settings.model_copy(update=places | {"models": [], "boards": []})
    return replace(prepared, job=replace(prepared.job, settings=settings))


def _sample_id(design: Design, clip: int) -> str:
    return f"row{design.samples[clip].row}"


def _model_name(trial: Alteration) -> str:
    return f"{trial.change} {trial.strength}".strip()


def _readings(run: Path) -> Readings:
    return {(r.metric, r.sample_id, r.model_name): Reading.of(r) for r in open_run(run).records()}


def _findings(design: Design, readings: Readings) -> list[Finding]:
    findings: dict[tuple[str, str, str], Finding] = {}
    for metric, expected in design.expectations.items():
        for trial in design.trials:
            if must := expected.get(trial.change):
                sample = _sample_id(design, trial.clip)
                cell = metric, trial.change, trial.strength
                pair = Pair(trial.clip, must, readings[metric, sample, ORIGINAL], None)
                if metric not in trial.metrics:
                    pass  # the original's skip or error says why
                elif trial.copy:
                    copy = readings[metric, sample, _model_name(trial)]
                    pair = replace(pair, copy=copy, copy_path=str(trial.copy.path))
                elif trial.lacks:
                    pair = replace(pair, why_no_copy=trial.lacks.value)
                else:
                    pair = replace(pair, copy=Reading.not_made(trial.failure))
                findings.setdefault(cell, Finding(*cell, must, [])).pairs.append(pair)
    return list(findings.values())
