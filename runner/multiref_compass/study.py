"""The path that every protocol takes: samples -> plan -> cache -> pool."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from metric_tools.contract import Code, Response
from multiref_compass.backends import Backend
from multiref_compass.console import say, warn
from multiref_compass.digests import FileDigests
from multiref_compass.errors import InputError
from multiref_compass.execution import Execution
from multiref_compass.manifest.checks import shard
from multiref_compass.manifest.sample import Sample
from multiref_compass.methods import is_edited
from multiref_compass.planner import Given, Plan, plan_tasks
from multiref_compass.pool.machine import Machine
from multiref_compass.pool.pool import Pool
from multiref_compass.progress import progress
from multiref_compass.runs.record import Work
from multiref_compass.runtimes import StartError
from multiref_compass.settings import Settings
from multiref_compass.toolbox import Tool, UserImage


@dataclass(frozen=True)
class Outputs:
    """What a study of steps made, for a command whose product is not a run folder."""

    made: list[tuple[Sample, dict[str, Any]]]
    failures: dict[str, str]  # sample_id -> why it has no output
    work: Work
    interrupted: bool


@dataclass(frozen=True)
class Study:
    """What to score, and with what."""

    samples: list[Sample]  # before sharding
    metrics: list[str]
    backends: Mapping[str, Backend]  # of the metrics, then of their steps
    settings: Settings
    given: Given = field(default_factory=dict)
    protocol: str = "multiref"
    caveat: str = ""
    dry: bool = False  # download nothing
    digests: FileDigests = field(default_factory=FileDigests)

    @cached_property
    def machine(self) -> Machine:
        return Machine(self.settings)

    @cached_property
    def plan(self) -> Plan:
        """Also finds the weights of back ends that have work, and says what cannot be scored."""
        machine = self.machine  # a runtime or GPU that is not there is refused before any download
        samples = shard(self.samples, *self.settings.shard_numbers())
        self.digests.load(path for sample in samples for path in sample.files())
        plan = plan_tasks(samples, self.metrics, self.backends, self.digests, self.given)
        needed = {task.backend for task in plan.tasks if not task.decided}
        notices: dict[str, list[str]] = defaultdict(list)
        lacking: dict[tuple[str, ...], Response | None] = {}  # so that no download fails twice
        for name, backend in self.backends.items():
            if backend in needed:
                _check_price(backend, self.settings)
                models = tuple(model.name for model in backend.downloads)
                backend.unavailable = lacking.get(models)
                if not backend.unavailable:
                    cache = self.settings.model_cache
                    backend.find_weights(cache, self.digests, download=not self.dry)
                    lacking[models] = backend.unavailable
                _identify_image(backend, machine)
            if problem := backend.unavailable or (backend.blocked if backend in needed else None):
                notices[problem.reason].append(name)
        if not self.dry and any(backend.unavailable and backend.metric.steps for backend in needed):
            # Again, so that no step is paid for whose metric is bound to fail.
            plan = plan_tasks(samples, self.metrics, self.backends, self.digests, self.given)
        programs = {backend.program for backend in self.backends.values()}
        if edited := sorted(p.name for p in programs if isinstance(p, Tool) and is_edited(p)):
            warn(
                f"{', '.join(edited)}: the code or lock has been edited, so results are cached "
                "apart from the release's, and cannot be compared with them"
            )
        for reason, names in notices.items():
            warn(f"{', '.join(names)}: {reason}")
        return plan

    def fingerprinted(self, sample: Sample) -> Sample:
        files = sample.files_by_field().items()
        hashes = {name: [self.digests.of(path) for path in paths] for name, paths in files}
        return sample.model_copy(update={"file_sha256": hashes})

    @contextmanager
    def consulted(self) -> Iterator[Execution]:
        """An execution that has taken what it can from the cache."""
        with tempfile.TemporaryFile(buffering=2**20) as spool:
            execution = Execution(self.plan, self.settings, self.digests, spool)
            execution.consult_cache()
            yield execution

    def execute(self, execution: Execution) -> bool:
        """Ask the tools for the rest. Returns whether it got to the end without Ctrl-C."""
        paths = {path for task in execution.unanswered() for path in task.files()}
        folders = sorted({Path(path).parent for path in paths})
        pool = Pool(self.machine.runtime_for, self.machine.capacity, self.settings, folders)
        try:
            with pool, progress(self.plan, execution.answered_counts()) as advance:
                execution.run(pool, advance)
        except KeyboardInterrupt:
            say("interrupted: saving what is finished")
            return False
        finally:
            execution.logs = [log.name for log in pool.logs]
            execution.work.workers_started = len(pool.logs)
        return True

    def outputs(self) -> Outputs:
        with self.consulted() as execution:
            finished = self.execute(execution)
            answers = [(t.sample, execution.result(t).response) for t in self.plan.tasks]
        made = [(sample, r.output) for sample, r in answers if r.output is not None]
        failures = {sample.sample_id: r.reason for sample, r in answers if r.output is None}
        return Outputs(made, failures, execution.work, not finished)


def _identify_image(backend: Backend, machine: Machine) -> None:
    """A user's image is known by its id, since its tag may move."""
    if isinstance(backend.program, UserImage):
        try:
            backend.image_id = machine.runtime_for(backend).prepare(backend.program)
        except StartError as error:
            backend.unavailable = Response.unscored(Code.CANNOT_START, str(error))


def _check_price(backend: Backend, settings: Settings) -> None:
    if settings.max_cost is not None and backend.is_remote_judge and backend.price is None:
        model = backend.judge.partition(":")[2]
        raise InputError(
            f"--max-cost needs the price of {model}; "
            f"add --judge-price {model}=INPUT,OUTPUT in USD per million tokens"
        )
