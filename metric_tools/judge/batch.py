"""A provider that pays for a call once, whichever tier or run has made it before.

On the batch tier, a task runs as on any other until it comes to a call that has no reply yet. The
call is left in the queue, and the request is put off. Once the job has ended the runner sends the
request again, and it gets past that call. So waves need no plan: they are what is ready at the
time. On another tier, a request is put off likewise if its call is in a job already.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from metric_tools.contract import Code, Unscored, Usage
from metric_tools.judge.batch_queue import BatchQueue
from metric_tools.judge.batch_service import BatchService, Call
from metric_tools.judge.journal import Claims, Journal
from metric_tools.judge.remote import Remote
from metric_tools.judge.tokens import estimate
from metric_tools.judging import meter
from metric_tools.judging.provider import Prompt, Reply
from metric_tools.serving.notices import listener
from metric_tools.storage.memo import memoised
from metric_tools.storage.store import Store

_NO_ROOM = "a batch must note its jobs in the result cache's replies/, and cannot ({})"


@dataclass
class _Attempts:
    """At the reply that is to be cached under `key`."""

    cache: Path
    key: str
    flaw_in: Callable[[str], str]
    made: list[str] = field(default_factory=list)  # their own keys, as the journal has them

    def __post_init__(self) -> None:
        self._unusable = Store(self.cache).get(self.key)

    def is_anothers(self) -> bool:
        """Whether another request is at this reply now, or has got it since."""
        is_held = Claims(self.cache).is_held(self.key)
        return is_held or Store(self.cache).get(self.key) not in (None, self._unusable)


_attempts: ContextVar[_Attempts] = ContextVar("attempts")


class Batched(Remote, BatchService):
    def require_access(self) -> None:
        """Raises Unscored where no job could be made."""
        self.require_key()

    @contextmanager
    def attempts(self, key: str, flaw_in: Callable[[str], str]) -> Iterator[None]:
        """Rejected replies are kept until the last attempt, or a rerun would pay for them again."""
        cache = self.reply_folder
        assert cache is not None
        with Claims(cache).held(key):
            attempts, journal = _Attempts(cache, key, flaw_in), self.journal()
            _attempts.set(attempts)
            try:
                yield
            except Unscored as error:
                if error.code == Code.JUDGE_FAILED:
                    journal.forget_replies(attempts.made)
                raise
            if Store(cache).get(key):
                journal.forget_replies(attempts.made)

    def write(self, prompt: Prompt) -> Reply:
        is_batch = self.connection.tier == "batch"
        if self.reply_cache() is None:
            if is_batch:
                raise Unscored(Code.CANNOT_START, _NO_ROOM.format("there is none"))
            return self.send(prompt)
        key, attempts = self.key_of(prompt), _attempts.get()
        journal = self.journal()
        attempts.made.append(key)
        # Jobs before replies, since a job's replies are kept before it is marked as collected.
        is_for_a_job = is_batch or key in journal.awaited_keys()
        if reply := journal.reply(key):
            if not journal.is_unreported(key):
                return reply
            if not any(key in job.keys for job in journal.jobs()):  # or its uploads would stay
                meter.announce_call(estimate(prompt, self.connection), self.most_output_tokens, key)
                if not journal.report(key):
                    meter.charge(Usage())
                return reply
        if is_for_a_job or reply:
            self._leave_in_queue(journal, key, prompt, attempts)
        reply = self.send(prompt)
        was_answered = reply.input_tokens or reply.text
        may_be_kept = was_answered and not reply.misconfigured
        if may_be_kept and (reply.flaw or attempts.flaw_in(reply.text)):
            with suppress(OSError):
                journal.keep_reply(key, reply, is_reported=True)
        return reply

    def _leave_in_queue(
        self, journal: Journal, key: str, prompt: Prompt, attempts: _Attempts
    ) -> NoReturn:
        runner = listener.get()
        if runner is None or not runner.deferrable:
            raise Unscored(Code.BAD_REQUEST, "batch jobs work only under the runner")
        self.require_access()
        try:
            queue = _queue(journal, self)
        except OSError as error:
            raise Unscored(Code.CANNOT_START, _NO_ROOM.format(error.strerror)) from None
        call = Call(
            key,
            self,
            prompt,
            estimate(prompt, self.connection),
            [runner],
            may_be_sent=self.connection.tier == "batch",
            flaw_in=lambda got: self.substitution(got.model_version) or attempts.flaw_in(got.text),
            is_anothers=attempts.is_anothers,
        )
        queue.leave(call)


@memoised(1024, key=lambda journal, provider: (journal.folder, provider.account))
def _queue(journal: Journal, provider: Batched) -> BatchQueue:
    return BatchQueue(journal, provider)
