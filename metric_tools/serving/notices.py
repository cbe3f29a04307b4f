"""What passes between the runner and a tool while a request is still being answered."""

import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar

from metric_tools.contract import Notice

draining = threading.Event()  # the run is ending, so nothing new may be paid for
# Set for each request, where the runner listens.
listener: ContextVar[Callable[[Notice], None] | None] = ContextVar("listener", default=None)


def tell(notice: Notice) -> None:
    """Its words also go to the log."""
    if notice.text:
        print(notice.text, file=sys.stderr, flush=True)
    if send := listener.get():
        send(notice)
