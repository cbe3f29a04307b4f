"""Finds which of a dry run's calls the reply cache would answer, by the judge tool's own code."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from tqdm import tqdm

from metric_tools.contract import Code, Request, Response
from metric_tools.judge.replay import Replay, replay
from multiref_compass.evaluation.execution import Execution
from multiref_compass.planning.planner import Task
from multiref_compass.workers.task_queue import QueuedTask


def replays(tasks: Sequence[Task], execution: Execution, folder: Path) -> dict[Task, Replay]:
    """For these unanswered tasks of a remote judge. One that is left out reuses no reply."""
    if not (folder.is_dir() and any(folder.iterdir())):
        return {}
    found: dict[Task, Replay] = {}

    def answer(step: Task) -> Response | None:
        if execution.is_answered(step):
            return execution.result(step).response
        return found.get(step, Replay()).response

    def replayed(task: Task) -> Replay:
        inputs: dict[str, Any] = {}
        for step in task.steps:
            response = answer(step)
            if response is None or response.output is None:  # unknown, or the end of the task
                return Replay(response)
            inputs[step.backend.task] = response.output
        try:
            request = QueuedTask(task.order, task.order, task, inputs).request(str, None)
            return replay(Request.model_validate(request), folder)
        except ValidationError as error:  # the tool will refuse it, at no cost
            return Replay(Response.unscored(Code.BAD_REQUEST, str(error)))

    steps = {step for task in tasks for step in task.steps if step.backend.is_remote_judge}
    with ThreadPoolExecutor(8) as threads:
        for wave in ([step for step in steps if not execution.is_answered(step)], tasks):
            done = zip(wave, threads.map(replayed, wave), strict=True)
            found |= dict(
                tqdm(done, "cached replies", len(wave), leave=False, disable=None, delay=1)
            )
    return found
