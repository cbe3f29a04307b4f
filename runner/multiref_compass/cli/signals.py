"""Makes the signals that end a job act as Ctrl-C does, so that what is finished is saved."""

import signal
import sys
from contextlib import suppress
from typing import Any, TextIO


def treat_as_interrupts() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Slurm ends a job
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _hang_up)


def _hang_up(*_: object) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # both the shell and the kernel send one
    sys.stdout, sys.stderr = _MaybeClosed(sys.stdout), _MaybeClosed(sys.stderr)
    signal.raise_signal(signal.SIGTERM)


class _MaybeClosed:
    """A stream whose reader may have gone with the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
