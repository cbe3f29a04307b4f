"""Runs one job after another on workers that stay, and writes no run folder."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from metric_tools.contract import Code, Usage
from metric_tools.storage.store import digest
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.catalogue.programs import UserCommand
from multiref_compass.cost.budget import Budget
from multiref_compass.engine import recording
from multiref_compass.engine.execution import Execution, consulted
from multiref_compass.engine.job import Job
from multiref_compass.engine.preparation import PreparedJob, prepare
from multiref_compass.engine.preview import require_cap
from multiref_compass.engine.progress import Progress, progress
from multiref_compass.engine.signals import ending_deferred
from multiref_compass.locations import cache_root
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.planner import Plan, Task
from multiref_compass.runs.record import Record
from multiref_compass.runtimes import Runtime, reaper
from multiref_compass.runtimes.staging import Stage, StagedRuntime, needs_stage
from multiref_compass.settings import Settings
from multiref_compass.workers.machine import Machine
from multiref_compass.workers.spare_replies import SPARE_FOLDER, SpareReplies
from multiref_compass.workers.warm_pool import WarmPool

_EXPLAINED_IN_A_LOG = (Code.CANNOT_START, Code.TOOL_FAILED, Code.WORKER_CRASHED)


@dataclass(frozen=True)
class Answers:
    """What a run folder would store."""

    samples: list[Sample]  # with their files' hashes
    provenance: dict[str, MetricInfo]
    records: list[Record]

    def of(self, metric: str) -> list[Record]:
        """One for each sample, in their order."""
        return [record for record in self.records if record.metric == metric]


class WarmRunner:
    """For one thread at a time."""

    def __init__(
        self, settings: Settings, *, shows_progress: bool, warn: Callable[[str], None]
    ) -> None:
        self.usage = Usage(cost_usd=0)  # of all its jobs
        self._budget = Budget(settings)  # they share it, however often the workers are replaced
        self._machine = Machine(settings)
        self._shows_progress, self._warn = shows_progress, warn
        # Containers and a cluster's nodes can reach the cache, but maybe not the system's /tmp.
        parent = cache_root() / "scorers"
        parent.mkdir(parents=True, exist_ok=True)
        self._prefix = f"{digest(str(settings.result_cache.resolve()))[:12]}-"
        self._scratch = Path(tempfile.mkdtemp(prefix=self._prefix, dir=parent))
        self._settings = settings.model_copy(update={"output": self._scratch})
        self._stage = Stage(self._scratch / "media")
        self._stage.mounted.mkdir()
        self._pool: WarmPool | None = None
        self._stopping = ExitStack()
        self._keeps_logs = False

    def run(self, job: Job) -> Answers:
        prepared = prepare(_with_commands_as_they_are(job), machine=self._machine, warn=self._warn)
        infos = recording.provenance(prepared.plan)
        self._restore_replies()
        try:
            with ending_deferred(), consulted(prepared) as execution:
                require_cap(execution, self._budget)
                self._execute(prepared, execution)
                self._stage.folder.mkdir(parents=True, exist_ok=True)  # takes the tools' pictures
                found = list(recording.records(prepared.plan, execution, infos, self._stage.folder))
        finally:
            self._stage.clear()
        logs = self._scratch / "logs"
        if any(record.code in _EXPLAINED_IN_A_LOG for record in found) and logs.is_dir():
            self._keeps_logs = True
            self._warn(f"a tool failed on some rows, so the workers' logs will stay in {logs}")
        return Answers(list(map(prepared.fingerprinted, prepared.plan.samples)), infos, found)

    def close(self) -> None:
        self._stop_workers()
        reaper.dismiss()
        self._restore_replies()
        is_needed = self._keeps_logs or (self._scratch / SPARE_FOLDER).exists()
        shutil.rmtree(self._stage.mounted if is_needed else self._scratch, ignore_errors=True)

    def _restore_replies(self) -> None:
        """Those that the cache could not take, from this scorer or from an earlier one."""
        for spare in list(self._scratch.parent.glob(f"{self._prefix}*/{SPARE_FOLDER}")):
            SpareReplies(self._settings.model_copy(update={"output": spare.parent})).restore()

    def _execute(self, prepared: PreparedJob, execution: Execution) -> None:
        waiting = [task for task in execution.unanswered() if task.decided is None]
        backends = {task.backend for task in waiting}
        execution.require_cache()
        if not self._stage.mounted.is_dir():  # the cache was emptied, under the containers' feet
            self._stop_workers()
            self._stage.mounted.mkdir(parents=True)
        contained = {b for b in backends if needs_stage(self._machine.runtime_for(b))}
        self._stage.copy({path for t in waiting if t.backend in contained for path in t.files()})
        if self._pool is None:
            capacity, folders = self._machine.capacity, [self._stage.mounted]
            pool = WarmPool(self._runtime_for, capacity, self._settings, folders, self._budget)
            self._pool = self._stopping.enter_context(pool)
        execution.work.usage = self.usage
        try:
            self._pool.renew(backends)
            with self._progress(prepared, execution) as shown:
                execution.run(self._pool, shown)
        except BaseException:  # its workers may hold this job's tasks, or have been told to end
            self._stop_workers()
            raise
        finally:
            self.usage = execution.work.usage

    def _progress(
        self, prepared: PreparedJob, execution: Execution
    ) -> AbstractContextManager[Progress]:
        if self._shows_progress:
            return progress(prepared.plan, execution.answered_counts())
        return nullcontext(QuietProgress(prepared.plan, execution.answered_counts()))

    def _runtime_for(self, backend: ReadyBackend) -> Runtime:
        runtime = self._machine.runtime_for(backend)
        return StagedRuntime(runtime, self._stage) if needs_stage(runtime) else runtime

    def _stop_workers(self) -> None:
        self._pool = None
        self._stopping.close()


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
