"""Finds which calls the reply cache would answer, by the judge tool's own code."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from tqdm import tqdm

from metric_tools.contract import Code, Request, Response
from metric_tools.judge.replay import Replay, replay
from multiref_compass.planning.planner import Task
from multiref_compass.workers.task_queue import QueuedTask


class Question(NamedTuple):
    task: Task  # of a remote judge
    inputs: dict[str, Any]
    model_version: str


def has_replies(folder: Path) -> bool:
    return any(folder.glob("*/*"))


def replayed(questions: Sequence[Question], folder: Path) -> list[Replay]:
    def one(question: Question) -> Replay:
        try:
            request = QueuedTask(0, 0, *question).request(str, None)
            return replay(Request.model_validate(request), folder)
        except ValidationError as error:  # the tool will refuse it, at no cost
            return Replay(Response.unscored(Code.BAD_REQUEST, str(error)))

    with ThreadPoolExecutor(8) as threads:
        done = threads.map(one, questions)
        return list(
            tqdm(done, "cached replies", len(questions), leave=False, disable=None, delay=1)
        )
