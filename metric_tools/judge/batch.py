"""A provider whose calls go in batch jobs, and what a vendor must offer for that.

A task runs as on any tier until it comes to a call that has no reply yet. The call is left at the
desk, and the request is put off. Once the job has ended the runner sends the request again, and it
gets past that call from the cache. So waves need no plan: they are what is ready at the time.
"""

import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from metric_tools.contract import Code, Notice, Unscored
from metric_tools.judge.batch_service import BatchService
from metric_tools.judge.desk import Call, Desk
from metric_tools.judge.journal import Journal
from metric_tools.judge.remote import Remote
from metric_tools.judging.judge import content_of
from metric_tools.judging.provider import Part, Prompt, Reply
from metric_tools.serving.notices import listener, tell
from metric_tools.storage.memo import memoised
from metric_tools.storage.store import digest

_attempted: ContextVar[list[str]] = ContextVar("attempted")  # keys, for one reply


class Batched(Remote, BatchService):
    def write(
        self, material: Sequence[Part], task: str, schema: Mapping[str, Any] | None, seed: int
    ) -> Reply:
        runner = listener.get()
        if runner is None or not runner.deferrable:
            raise Unscored(Code.BAD_REQUEST, "the tier batch works only under the runner")
        # The seed differs by repeat and by attempt.
        key = digest([dict(self.identity), list(map(content_of, material)), task, schema, seed])
        _attempted.get().append(key)
        prompt = Prompt(material, task, schema, seed)
        return self._desk().reply(Call(key, self, prompt, self.estimate(prompt), [runner]))

    @contextmanager
    def attempts(self, key: str) -> Iterator[None]:
        """Rejected replies are kept until the last attempt, or a rerun would pay for them again."""
        keys: list[str] = []
        _attempted.set(keys)
        try:
            yield
        except Unscored as error:
            if error.code == Code.JUDGE_FAILED:
                self._desk().forget(keys)
            raise
        if (cache := self.reply_cache()) and cache.get(key):
            self._desk().forget(keys)

    @abstractmethod
    def require_access(self) -> None:
        """Raises Unscored where no job could be made."""

    def _desk(self) -> Desk:
        self.require_access()
        if (folder := _folder_of(self)) is None:
            raise Unscored(Code.CANNOT_START, _NO_ROOM.format("there is none"))
        try:
            return _desk(folder, self)
        except OSError as error:
            raise Unscored(Code.CANNOT_START, _NO_ROOM.format(error.strerror)) from None


_NO_ROOM = "a batch must note its jobs in the result cache's replies/, and cannot ({})"


def warn_of_open_jobs(provider: Remote) -> None:
    """For a provider on another tier, which does not collect them."""
    with suppress(OSError):
        folder = _folder_of(provider)
        jobs = Journal(folder).jobs() if folder and folder.is_dir() else []
        if calls := sum(len(job.keys) for job in jobs if job.model == provider.name):
            text = (
                f"this cache has batch jobs for {provider.name} that are not collected (calls: "
                f"{calls}); only --judge-tier batch collects them, so this run may pay again"
            )
            tell(Notice(notice="warning", text=text))


def _folder_of(provider: Remote) -> Path | None:
    """Not by key: the jobs are the project's, and outlive a change of key."""
    cache = os.environ.get("MULTIREF_COMPASS_REPLY_CACHE")
    service = digest([provider.name.partition(":")[0], provider.identity["address"]])[:16]
    return Path(cache, "batches", service) if cache else None


@memoised(1024, key=lambda folder, provider: (folder, provider.account))
def _desk(folder: Path, provider: Batched) -> Desk:
    return Desk(Journal(folder), provider)
