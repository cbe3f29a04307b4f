"""Runs jobs, from any number of threads, on workers that stay. It writes no run folder."""

import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from metric_tools.contract import Code, Usage
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.catalogue.prices import total
from multiref_compass.catalogue.programs import UserCommand
from multiref_compass.cost.budget import Budget, is_paid
from multiref_compass.engine import recording
from multiref_compass.engine.execution import Execution, consulted
from multiref_compass.engine.job import Job
from multiref_compass.engine.preparation import PreparedJob, prepare
from multiref_compass.engine.preview import require_cap
from multiref_compass.engine.progress import Progress, progress
from multiref_compass.engine.signals import ending_deferred
from multiref_compass.errors import InputError
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.planner import Plan, Task
from multiref_compass.runs.record import Record
from multiref_compass.runtimes import reaper
from multiref_compass.runtimes.mounts import Stage, needs_stage
from multiref_compass.service.scratch import Scratch
from multiref_compass.settings import Settings
from multiref_compass.workers.machine import Machine
from multiref_compass.workers.shared_pool import CLOSED, SharedPool
from multiref_compass.workers.spare_replies import SpareReplies
from multiref_compass.workers.warm_pool import WarmPool

_EXPLAINED_IN_A_LOG = (Code.CANNOT_START, Code.TOOL_FAILED, Code.WORKER_CRASHED)


@dataclass(frozen=True)
class Answers:
    """What a run folder would store."""

    samples: list[Sample]  # with their files' hashes
    provenance: dict[str, MetricInfo]
    records: list[Record]
    plan: Plan

    def of(self, metric: str) -> list[Record]:
        """One for each sample, in their order."""
        return [record for record in self.records if record.metric == metric]


class WarmRunner:
    def __init__(
        self, settings: Settings, *, shows_progress: bool, warn: Callable[[str], None]
    ) -> None:
        self.usage = Usage(cost_usd=0)  # of all its jobs
        self._budget = Budget(settings)  # they share it, however often the workers are replaced
        self._machine = Machine(settings)
        self._shows_progress, self._warn = shows_progress, warn
        self.scratch = Scratch(settings.result_cache)
        self._settings = settings.model_copy(update={"output": self.scratch.folder})
        self._pool = SharedPool(self._new_pool)
        self._callers: list[int] = []  # the thread of each call under way
        self._calling = threading.Condition()
        self._is_closing = False
        self._turn = threading.RLock()

    @contextmanager
    def call(self) -> Iterator[Path]:
        """Around each `run`. Gives a folder that every worker can read, for the call's files."""
        folder = Stage(self.scratch.media).folder
        with self._calling:
            if self._is_closing:
                raise InputError(CLOSED)
            self._callers.append(threading.get_ident())
        try:
            with self._pool.lock:
                if self.scratch.was_deleted:  # the cache was emptied, under the containers
                    self._pool.stop_workers()
                    self.scratch.renew()
                folder.mkdir(parents=True)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with self._calling:
                self._callers.remove(threading.get_ident())
                self._calling.notify_all()

    def run(self, job: Job, folder: Path) -> Answers:
        prepared = prepare(_with_commands_as_they_are(job), machine=self._machine, warn=self._warn)
        plan, infos = prepared.plan, recording.provenance(prepared.plan)
        self._restore_replies()
        # With no cap, a call's estimate is added to what the earlier ones took, so none overlap.
        needs_turn = self._budget.limit is None and any(map(is_paid, plan.backends.values()))
        turn = self._turn if needs_turn else nullcontext()
        with turn, ending_deferred(), consulted(prepared) as execution:
            require_cap(execution, self._budget)
            self._execute(prepared, execution, folder)
            found = list(recording.records(plan, execution, infos, folder))
        logs = self.scratch.folder / "logs"
        if any(record.code in _EXPLAINED_IN_A_LOG for record in found) and logs.is_dir():
            self.scratch.keeps_logs = True
            self._warn(f"a tool failed on some rows, so the workers' logs will stay in {logs}")
        return Answers(list(map(prepared.fingerprinted, plan.samples)), infos, found, plan)

    def finish_calls(self) -> None:
        """Refuses new ones, and waits for the other threads'. A signal handler may be in one."""
        with self._calling:
            self._is_closing = True
            self._calling.wait_for(lambda: set(self._callers) <= {threading.get_ident()})

    def close(self) -> None:
        """A call that is under way raises."""
        self._is_closing = True
        self._pool.stop_workers(for_good=True)
        reaper.dismiss()
        self._restore_replies()
        self.scratch.remove()

    def _new_pool(self) -> WarmPool:
        machine, own = self._machine, (self._settings, [self.scratch.media], self._budget)
        return WarmPool(machine.runtime_for, machine.capacity, *own, machine.capacity_now)

    def _restore_replies(self) -> None:
        """Those that the cache could not take, from this scorer or from an earlier one."""
        for folder in self.scratch.with_spare_replies():
            with self._pool.lock:  # or the pool might add one as the folder is removed
                SpareReplies(self._settings.model_copy(update={"output": folder})).restore()

    def _execute(self, prepared: PreparedJob, execution: Execution, folder: Path) -> None:
        waiting = [task for task in execution.unanswered() if task.decided is None]
        execution.require_cache()
        with self._pool.lock:  # the machine tries a runtime the first time
            backends = {task.backend for task in waiting}
            contained = {b for b in backends if needs_stage(self._machine.runtime_for(b))}
        files = {path for task in waiting if task.backend in contained for path in task.files()}
        stage, stages = Stage(folder), dict.fromkeys(backends, "")
        if not all(Path(path).is_relative_to(folder) for path in files):
            stage.copy(files)
            stages |= dict.fromkeys(contained, str(stage.folder))
        try:
            with (
                self._pool.share(stages, len(prepared.plan.tasks)) as share,
                self._progress(prepared, execution) as shown,
            ):
                execution.run(share, shown)
        finally:
            with self._calling:
                self.usage = total([self.usage, execution.work.usage])

    def _progress(
        self, prepared: PreparedJob, execution: Execution
    ) -> AbstractContextManager[Progress]:
        if self._shows_progress:
            return progress(prepared.plan, execution.answered_counts())
        return nullcontext(QuietProgress(prepared.plan, execution.answered_counts()))


class QuietProgress(Progress):
    """Leaves a training script's own output alone, unless a call takes long."""

    def __init__(self, plan: Plan, answered: Counter[str]) -> None:
        super().__init__({}, Counter(task.backend.task for task in plan.tasks), answered)

    def advance(self, task: Task) -> None:
        self._answered[task.backend.task] += 1


def _with_commands_as_they_are(job: Job) -> Job:
    """A user's command remembers the hashes of its files, and a copy of it does not."""
    renewed = {
        name: replace(backend, program=replace(backend.program))
        for name, backend in job.backends.items()
        if isinstance(backend.program, UserCommand)
    }
    return replace(job, backends={**job.backends, **renewed})
