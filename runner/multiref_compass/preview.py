"""What a run would do and cost, found with no worker, download or call."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from metric_tools.contract import Usage
from multiref_compass.judges.estimate import estimate
from multiref_compass.judges.prices import total
from multiref_compass.study import Study


@dataclass(frozen=True)
class Preview:
    name: str  # of a metric or step
    backend: str
    tasks: int
    skipped: int
    to_run: int  # the rest are cached, given, identical to another task, or bound to fail
    usage: Usage | None  # estimated, for a remote judge


def preview(study: Study) -> list[Preview]:
    plan = study.plan
    for backend in plan.backends.values():
        backend.blocked = None  # an estimate needs no key
    with study.consulted() as execution:
        unanswered = set(execution.unanswered())
    tasks, skipped, to_run = Counter[str](), Counter[str](), Counter[str]()
    usages: dict[str, list[Usage]] = defaultdict(list)
    for task in plan.tasks:
        name = task.backend.task
        lacks_weights = task.backend.unavailable is not None and not task.decided
        tasks[name] += 1
        skipped[name] += task.decided is not None and task.decided.status == "skipped"
        to_run[name] += lacks_weights or task in unanswered
        if task in unanswered and task.backend.is_remote_judge:
            usages[name].append(estimate(task))
    return [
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
