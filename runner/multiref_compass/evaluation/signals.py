"""Lets a run be saved before a signal ends it."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

ECHO_SECONDS = 0.2  # `timeout` and a closing terminal send their one signal twice


@contextmanager
def interrupt_deferred() -> Iterator[None]:
    """The first Ctrl-C or SIGTERM takes effect after the block, and a second one at once."""
    arrivals: list[float] = []

    def defer(*_: object) -> None:
        arrivals.append(time.monotonic())
        if arrivals[-1] - arrivals[0] > ECHO_SECONDS:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    # A program that calls us from Python keeps any handler of its own.
    taken = [n for n in numbers if signal.getsignal(n) is signal.default_int_handler]
    for number in taken:
        signal.signal(number, defer)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.default_int_handler)
    if arrivals:
        raise KeyboardInterrupt
