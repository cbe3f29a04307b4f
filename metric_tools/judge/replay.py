"""Takes a task as far as cached replies go, with no SDK, key or call. A dry run asks this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metric_tools.contract import Request, Response
from metric_tools.judge.remote import Connection, Remote
from metric_tools.judge.tool import RemoteOptions, judge_of
from metric_tools.judging.provider import Part, Reply
from metric_tools.protocols.tasks import service_tasks
from metric_tools.storage.store import Store


@dataclass(frozen=True)
class Replay:
    response: Response | None = None  # None: it came to a call that must be paid for
    replies_reused: int = 0


def replay(request: Request, reply_cache: Path) -> Replay:
    options, replies = RemoteOptions.model_validate(request.options), _CountingStore(reply_cache)
    provider = _Offline(*judge_of(request.task, options), replies)
    task = service_tasks(lambda *_: provider)[request.task]
    try:
        return Replay(task(None, request, options), replies.hits)
    except _NotCached:
        return Replay(None, replies.hits)


class _NotCached(Exception):
    pass


class _CountingStore(Store):
    hits = 0

    def get(self, key: str) -> bytes | None:
        value = super().get(key)
        self.hits += value is not None
        return value


class _Offline(Remote):
    def __init__(self, kind: str, connection: Connection, replies: Store) -> None:
        super().__init__(kind, connection)
        self._replies = replies

    def reply_cache(self) -> Store:
        return self._replies

    def write(
        self, material: Sequence[Part], task: str, schema: Mapping[str, Any] | None, seed: int
    ) -> Reply:
        raise _NotCached
