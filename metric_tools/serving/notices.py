"""What passes between the runner and a tool while a request is still being answered."""

import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

from metric_tools.contract import Notice

draining = threading.Event()  # the run is ending, so nothing new may be paid for


@dataclass(frozen=True)
class Listener:
    """The runner, as one request reaches it."""

    send: Callable[[Notice], None]
    metered: bool = False  # as in the request
    deferrable: bool = False
    permits: queue.SimpleQueue[str] = field(default_factory=queue.SimpleQueue)

    def refusal(self) -> str:
        """Waits for the answer to a call's notice. It is empty if the call may go."""
        with activity.changed(-1):
            while not draining.is_set():
                with suppress(queue.Empty):
                    return self.permits.get(timeout=0.2)
        return ""


class Deferred(Exception):
    """Ends a request with no response, after the notice `deferred`."""


class _Activity:
    """Counts the requests that are at work, and not just waiting for a permit."""

    def __init__(self) -> None:
        self._count, self._since, self._guard = 0, time.monotonic(), threading.RLock()

    @property
    def idle_seconds(self) -> float:
        with self._guard:
            return 0 if self._count else time.monotonic() - self._since

    @contextmanager
    def changed(self, by: int) -> Iterator[None]:
        self._add(by)
        try:
            yield
        finally:
            self._add(-by)

    def _add(self, number: int) -> None:
        with self._guard:
            self._count, self._since = self._count + number, time.monotonic()


activity = _Activity()
# Set for each request, where the runner listens.
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def tell(notice: Notice) -> None:
    """Its words also go to the log."""
    if notice.text:
        with suppress(OSError):  # a full disk must not cost a reply
            print(notice.text, file=sys.stderr, flush=True)
    if runner := listener.get():
        runner.send(notice)
