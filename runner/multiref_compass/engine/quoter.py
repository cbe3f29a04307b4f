"""Asks the remote judge's tool what tasks would pay for. Its worker gets no key."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from metric_tools.contract import Code, Response, TaskQuote
from metric_tools.media.joining import ClipParts
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.errors import InputError
from multiref_compass.planning.cache import reply_folder
from multiref_compass.planning.planner import Task
from multiref_compass.runtimes import Launch, StartError
from multiref_compass.workers.task_queue import request_for
from multiref_compass.workers.worker import Worker, WorkerLost, last_words

IN_FLIGHT = 128
SILENCE_SECONDS = 600

# What a task's steps gave, and the version of the judge that it requires.
Given = tuple[dict[str, Any], str]


class Quoter:
    """Its worker starts when there is something to ask, and again after `close`."""

    def __init__(self, prepared: PreparedJob) -> None:
        self._prepared, self._replies = prepared, reply_folder(prepared.job.settings.result_cache)
        self._worker: Worker | None = None
        self._stopping = ExitStack()

    def has_replies(self) -> bool:
        return any(self._replies.glob("*/*"))

    def quotes(self, tasks: Sequence[Task], given: Mapping[Task, Given]) -> dict[Task, TaskQuote]:
        """In order, and priced. Only a task that is `given` its inputs can reuse a reply."""
        try:
            found = self._ask(self._worker or self._start(tasks[0]), tasks, given) if tasks else {}
        except (StartError, WorkerLost) as error:
            is_lost = isinstance(error, WorkerLost)
            cause = f"its worker {error}{last_words(self._log)}" if is_lost else str(error)
            self.close()
            raise InputError(f"the judge's calls cannot be estimated: {cause}") from None
        for task, quote in found.items():
            if price := task.backend.price:
                quote.usage.cost_usd = price.at_most(quote.usage, task.backend.tier)
        return {task: found[task] for task in tasks}

    def close(self) -> None:
        self._worker = None
        self._stopping.close()

    def _start(self, first: Task) -> Worker:
        prepared, program = self._prepared, first.backend.program
        assert program is not None
        self._log = Path(self._stopping.enter_context(TemporaryDirectory()), "log")
        runtime = prepared.machine.runtime_for_quotes(first.backend)
        runtime.prepare(program)
        judged = [task for task in prepared.plan.tasks if task.backend.is_remote_judge]
        paths = {path for task in judged for path in task.files()}
        paths.update(*(parts.files() for parts in set(map(_unjoined, judged)) if parts))
        real = cache(lambda path: os.path.realpath(prepared.stand_ins.get(path, path)))
        folders = tuple({Path(real(path)).parent for path in paths})
        replies = self._replies if self.has_replies() else None  # a dry run makes no folder
        launch = Launch(program, self._log, prepared.job.settings.model_cache, folders, replies)
        self._visible: Callable[[str], str] = lambda path: runtime.visible(real(path))
        self._worker = self._stopping.enter_context(Worker(runtime.start(launch)))
        return self._worker

    def _ask(
        self, worker: Worker, tasks: Sequence[Task], given: Mapping[Task, Given]
    ) -> dict[Task, TaskQuote]:
        by_id = {str(task.order): task for task in tasks}
        found: dict[Task, TaskQuote] = {}
        requests = (self._request(task, given.get(task)) for task in tasks)
        for _ in tqdm(tasks, "estimating", leave=False, disable=None, delay=1):
            for request in islice(requests, 1 if found else IN_FLIGHT):
                worker.send(request)
            if (response := worker.receive(SILENCE_SECONDS)) is None:
                raise worker.lost(f"gave no answer in {SILENCE_SECONDS} s")
            found[by_id[response.id or ""]] = _quote_in(response)
        return found

    def _request(self, task: Task, given: Given | None) -> dict[str, Any]:
        request = request_for(task, *(given or ({}, "")), self._visible)
        if parts := _unjoined(task):
            paths = {"video_path": parts.video_path, "audio_path": parts.audio_path}
            request["sample"] |= {name: self._visible(p) for name, p in paths.items() if p}
            request["sample"]["fps"] = parts.fps
        is_made = not (parts or self._prepared.stand_ins.keys() & task.files())
        return request | {"quote": "uncached" if given and is_made else "all"}


def _unjoined(task: Task) -> ClipParts | None:
    """The parts of a clip that a dry run has not made."""
    return task.sample.extra.get("clip_source") if "video_path" in task.backend.fields else None


def _quote_in(response: Response) -> TaskQuote:
    if response.output is not None:
        return TaskQuote.model_validate(response.output)
    if response.code not in (Code.BAD_REQUEST, Code.BAD_MEDIA):  # it must not pass for free
        raise WorkerLost(f"failed: {response.reason}")
    return TaskQuote(response=response)  # the tool will refuse the task likewise, at no cost
