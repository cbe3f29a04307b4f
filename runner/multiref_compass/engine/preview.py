"""What a run would do and cost, found with no worker, download or call."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from metric_tools.contract import Response, Usage
from metric_tools.judge.replay import Replay
from multiref_compass.catalogue.prices import total
from multiref_compass.cost.estimate import estimate
from multiref_compass.cost.quote import Quote, quote
from multiref_compass.engine.execution import Execution, consulted
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.engine.replaying import Question, has_replies, replayed
from multiref_compass.planning.cache import reply_folder
from multiref_compass.planning.planner import Task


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
        found = replays(judged, prepared, execution)
    tasks, skipped, to_run = Counter[str](), Counter[str](), Counter[str]()
    usages: dict[str, list[Usage]] = defaultdict(list)
    for task in plan.tasks:
        name = task.backend.task
        tasks[name] += 1
        skipped[name] += task.decided is not None and task.decided.status == "skipped"
        to_run[name] += task in unanswered
    estimates = {task: estimate(task, found.get(task, Replay())) for task in judged}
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
    quoted = quote(estimates, prepared.job.settings, date.today())
    in_jobs = sum(replay.is_in_a_job for replay in found.values())
    return previews, replace(quoted, in_jobs=in_jobs)


def replays(
    tasks: Sequence[Task], prepared: PreparedJob, execution: Execution
) -> dict[Task, Replay]:
    """For these unanswered tasks of a remote judge. One that is left out reuses no reply."""
    folder = reply_folder(prepared.job.settings.result_cache)
    if not has_replies(folder):
        return {}
    found: dict[Task, Replay] = {}

    def answer(step: Task) -> Response | None:
        if execution.is_answered(step):
            return execution.result(step).response
        return found.get(step, Replay()).response

    real = [task for task in tasks if task.sample.video_path not in prepared.stand_ins]
    steps = {step for task in real for step in task.steps if step.backend.is_remote_judge}
    for wave in ([step for step in steps if not execution.is_answered(step)], real):
        questions = []
        for task in (task for task in wave if task not in found):
            answers = {step.backend.task: answer(step) for step in task.steps}
            inputs = {name: r.output for name, r in answers.items() if r and r.output is not None}
            if lacking := answers.keys() - inputs.keys():  # unknown, or the end of the task
                found[task] = Replay(answers[min(lacking)])
            else:
                questions.append(Question(task, inputs, execution.required_versions.get(task, "")))
        found |= zip((q.task for q in questions), replayed(questions, folder), strict=True)
    return found
