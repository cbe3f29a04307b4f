"""Lets a run be saved before a signal ends it."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

ECHO_SECONDS = 0.2  # `timeout` and a closing terminal send their one signal twice

Handler = Callable[[int, FrameType | None], object]

_ENDINGS = (signal.SIGTERM, signal.SIGHUP)
_due: list[int] = []  # endings that have come, and are to end the program


@contextmanager
def ending_deferred() -> Iterator[None]:
    """A signal that would end the program at once acts as Ctrl-C, and ends it after the block."""
    try:
        with _handled(_interrupt_for_good, _ENDINGS, in_place_of=(signal.SIG_DFL,)):
            yield
    finally:
        if _due and signal.getsignal(_due[0]) is signal.SIG_DFL:
            signal.raise_signal(_due[0])


@contextmanager
def interrupt_deferred() -> Iterator[None]:
    """The first Ctrl-C or SIGTERM takes effect after the block, and a second one at once."""
    arrivals: list[float] = []

    def defer(number: int, _: FrameType | None) -> None:
        arrivals.append(time.monotonic())
        if replaced[number] is _interrupt_for_good:
            _due.append(number)
        if arrivals[-1] - arrivals[0] > ECHO_SECONDS:
            raise KeyboardInterrupt

    replaced = {int(n): signal.getsignal(n) for n in (signal.SIGINT, *_ENDINGS)}
    with _handled(defer, tuple(replaced), (signal.default_int_handler, _interrupt_for_good)):
        yield
    if arrivals:
        raise KeyboardInterrupt


def _interrupt_for_good(number: int, _: FrameType | None) -> None:
    _due.append(number)
    raise KeyboardInterrupt


@contextmanager
def _handled(
    handler: Handler, numbers: tuple[int, ...], in_place_of: tuple[object, ...]
) -> Iterator[None]:
    """A program that calls us from Python keeps any handler of its own."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = {n: was for n in numbers if is_main and (was := signal.getsignal(n)) in in_place_of}
    try:
        for number in taken:
            signal.signal(number, handler)
        yield
    finally:
        for number, was in taken.items():
            signal.signal(number, was)
