"""Takes a task as far as cached replies go, with no SDK, key or call. A dry run asks this."""

from dataclasses import dataclass
from pathlib import Path

from metric_tools.contract import Request, Response
from metric_tools.judge.remote import Connection, Remote
from metric_tools.judge.tool import RemoteOptions, judge_of
from metric_tools.judging.provider import Prompt, Reply
from metric_tools.protocols.tasks import service_tasks
from metric_tools.storage.store import Store


@dataclass(frozen=True)
class Replay:
    response: Response | None = None  # None: it came to a call that has no reply yet
    replies_reused: int = 0
    is_in_a_job: bool = False  # that call is, so it is paid for already


def replay(request: Request, reply_cache: Path) -> Replay:
    options = RemoteOptions.model_validate(request.options)
    provider = _Offline(*judge_of(request.task, options), reply_cache)
    task = service_tasks(lambda *_: provider)[request.task]
    try:
        return Replay(task(None, request, options), len(provider.replies.asked))
    except _NotCached as missing:
        return Replay(None, len(provider.replies.asked) - 1, missing.is_in_a_job)


@dataclass
class _NotCached(Exception):
    is_in_a_job: bool


class _ReadOnlyStore(Store):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.asked: set[str] = set()

    def get(self, key: str) -> bytes | None:
        self.asked.add(key)
        return super().get(key)

    def put(self, key: str, value: bytes) -> None:
        pass


class _Offline(Remote):
    def __init__(self, kind: str, connection: Connection, reply_cache: Path) -> None:
        super().__init__(kind, connection)
        self.replies, self._journal = _ReadOnlyStore(reply_cache), self.journal_in(reply_cache)

    def reply_cache(self) -> Store:
        return self.replies

    def send(self, prompt: Prompt) -> Reply:
        key = self.key_of(prompt)
        if reply := self._journal.reply(key):
            return reply
        raise _NotCached(key in self._journal.awaited_keys())
