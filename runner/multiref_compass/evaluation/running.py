"""Runs a prepared job: plan -> cache -> pool, and then into a run folder or to the caller."""

import platform
from collections.abc import Callable, Container, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from metric_tools import contract
from metric_tools.storage.store import digest
from multiref_compass.console import say
from multiref_compass.cost.budget import Budget
from multiref_compass.engine import recording
from multiref_compass.engine.execution import Execution, consulted
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.engine.preview import require_cap
from multiref_compass.engine.progress import Progress, progress
from multiref_compass.engine.signals import ending_deferred, interrupt_deferred
from multiref_compass.evaluation.finishing import Finished, finishing, write_record
from multiref_compass.manifest.sample import OPTIONAL_COLUMNS, Sample
from multiref_compass.planning.planner import Task
from multiref_compass.runs import output
from multiref_compass.runs.checklists import Checklists
from multiref_compass.runs.record import RunConfig, Work
from multiref_compass.workers.pool import Pool

# Has the tools asked in an order of its own, and returns the tasks that it did not reach.
Steer = Callable[[Execution, Pool, Progress], Container[Task]]


@dataclass(frozen=True)
class Outputs:
    """What a job of steps made, for a command whose product is not a run folder."""

    made: list[tuple[Sample, dict[str, Any]]]
    failures: dict[str, str]  # sample_id -> why it has no output
    work: Work
    interrupted: bool


def run_job(
    prepared: PreparedJob,
    *,
    recorded_as: Mapping[str, str] | None = None,
    more_tables: Callable[[Path], None] | None = None,
    steer: Steer | None = None,
) -> Finished:
    """A protocol may record a task under another metric's name, and add tables of its own."""
    recorded = _renamed(prepared, recorded_as or {})
    job, plan, config = recorded.job, recorded.plan, _config(recorded)
    settings, folder = job.settings, job.settings.output
    inputs = [p for p in (settings.input, settings.checklists, settings.paste_per_sample) if p]
    claim = output.claimed(
        folder, config, job.samples, inputs, shard=plan.samples, overwrite=settings.overwrite
    )
    with (
        ending_deferred(),
        finishing(folder, config) as finish,
        ExitStack() as saving,
        ExitStack() as writing,
    ):
        with consulted(prepared) as execution:
            require_cap(execution, Budget(settings))  # before the folder is touched
            draft = writing.enter_context(claim)
            not_reached = _execute(prepared, execution, steer)
            config.state = "interrupted" if not_reached is None else "complete"
            saving.enter_context(interrupt_deferred())
            config.runtime, config.work = prepared.machine.runtime_name, execution.work
            config.logs = execution.logs
            records = recording.records(
                plan, execution, config.provenance, draft, not_reached or ()
            )
            given = job.supplied.get("checklist")
            checklists = given if isinstance(given, Checklists) else None
            write_record(draft, config, plan.samples, records, checklists, prepared.fingerprinted)
        del execution  # a large run needs its memory for the tables
        finished = finish(draft)
        if more_tables:
            more_tables(draft)
    return finished


def run_steps(prepared: PreparedJob) -> Outputs:
    with consulted(prepared) as execution:
        require_cap(execution, Budget(prepared.job.settings))
        interrupted = _execute(prepared, execution) is None
        answers = [(t.sample, execution.result(t).response) for t in prepared.plan.tasks]
    made = [(sample, r.output) for sample, r in answers if r.output is not None]
    failures = {sample.sample_id: r.reason for sample, r in answers if r.output is None}
    return Outputs(made, failures, execution.work, interrupted)


def _execute(
    prepared: PreparedJob, execution: Execution, steer: Steer | None = None
) -> Container[Task] | None:
    """Ask the tools for the rest. Returns the tasks not reached, or None after Ctrl-C."""
    execution.require_cache()
    paths = {path for task in execution.unanswered() for path in task.files()}
    folders, machine = sorted({Path(path).parent for path in paths}), prepared.machine
    settings = prepared.job.settings
    pool = Pool(machine.runtime_for, machine.capacity, settings, folders, Budget(settings))
    try:
        with pool, progress(prepared.plan, execution.answered_counts()) as shown:
            if steer:
                return steer(execution, pool, shown)
            execution.run(pool, shown)
    except KeyboardInterrupt:
        say("interrupted: saving what is finished")
        return None
    finally:
        execution.logs = [log.name for log in pool.logs]
        execution.work.workers_started = len(pool.logs)
    return ()


def _renamed(prepared: PreparedJob, names: Mapping[str, str]) -> PreparedJob:
    job, plan = prepared.job, prepared.plan
    job = replace(job, metrics=[names.get(name, name) for name in job.metrics])
    backends = {names.get(name, name): backend for name, backend in plan.backends.items()}
    rows = {names.get(name, name): tasks for name, tasks in plan.rows.items()}
    return replace(prepared, job=job, plan=replace(plan, backends=backends, rows=rows))


def _row_digest(sample: Sample) -> str:
    left_out = {"file_sha256", *filter(sample.lacks, OPTIONAL_COLUMNS)}
    return digest(sample.model_dump(exclude=left_out))


def _config(prepared: PreparedJob) -> RunConfig:
    job, settings = prepared.job, prepared.job.settings
    paste = settings.paste_per_sample
    speaker = job.backends.get("voice_timbre_similarity")
    timbre = speaker.options if speaker else {}
    seconds = timbre.get("min_speech_sec", settings.voice_timbre_min_speech_sec)
    device = timbre.get("device", settings.voice_timbre_device)
    flags = {"voice_timbre_min_speech_sec": seconds, "voice_timbre_device": device}
    return RunConfig(
        input=str(settings.input),
        output=str(settings.output),
        metrics=job.metrics,
        **{name: value for name, value in flags.items() if value is not None},
        model_cache=str(settings.model_cache),
        paste_per_sample=str(paste) if paste else None,
        auto_paste=not settings.disable_auto_paste,
        protocol=job.protocol,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={
            "multiref-compass": version("multiref-compass"),
            "contract": str(contract.VERSION),
            "python": platform.python_version(),
            "av": version("av"),
            "platform": platform.platform(),
        },
        profile=settings.profile,
        caveat=job.caveat,
        seed=settings.seed,
        provenance=recording.provenance(prepared.plan),
        settings=settings.model_dump(mode="json"),
        manifest_sha256=digest(list(map(_row_digest, job.samples))),
    )
