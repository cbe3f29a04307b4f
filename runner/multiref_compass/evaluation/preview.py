"""What a run would do and cost, found with no worker, download or call."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from metric_tools.contract import Usage
from metric_tools.judge.replay import Replay
from multiref_compass.backends.prices import total
from multiref_compass.evaluation.estimate import estimate
from multiref_compass.evaluation.execution import consulted
from multiref_compass.evaluation.preparation import PreparedJob
from multiref_compass.evaluation.quote import Quote, quote
from multiref_compass.evaluation.replaying import replays
from multiref_compass.planning.cache import reply_folder


@dataclass(frozen=True)
class Preview:
    name: str  # of a metric or step
    backend: str
    tasks: int
    skipped: int
    to_run: int  # the rest are cached, given, identical to another task, or bound to fail
    usage: Usage | None  # estimated, for a remote judge


def preview(prepared: PreparedJob) -> tuple[list[Preview], Quote]:
    plan = prepared.plan
    with consulted(prepared) as execution:
        unanswered = set(execution.unanswered())
        judged = [task for task in execution.unanswered() if task.backend.is_remote_judge]
        real = [task for task in judged if task.sample.video_path not in prepared.stand_ins]
        replayed = replays(real, execution, reply_folder(prepared.job.settings.result_cache))
    tasks, skipped, to_run = Counter[str](), Counter[str](), Counter[str]()
    usages: dict[str, list[Usage]] = defaultdict(list)
    for task in plan.tasks:
        name = task.backend.task
        tasks[name] += 1
        skipped[name] += task.decided is not None and task.decided.status == "skipped"
        to_run[name] += task in unanswered
    estimates = {task: estimate(task, replayed.get(task, Replay())) for task in judged}
    for task, usage in estimates.items():
        usages[task.backend.task].append(usage)
    previews = [
        Preview(
            name,
            backend.judge or backend.label or "not covered",
            tasks[name],
            skipped[name],
            to_run[name],
            total(usages[name]) if backend.is_remote_judge else None,
        )
        for name, backend in plan.backends.items()
    ]
    return previews, quote(estimates, prepared.job.settings, date.today())
