"""A worker that is a child process."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from multiref_compass.runtimes import reaper
from multiref_compass.runtimes.interface import MAX_LINE_BYTES, StartError, describe_exit


class ProcessChannel:
    def __init__(
        self,
        command: Sequence[str],
        variables: Mapping[str, str],
        log: Path,
        environment: str,
        *,
        clears_up: bool = False,  # it gets SIGTERM, and some time, before it is killed
    ) -> None:
        self.environment = environment
        self._clears_up = clears_up
        try:
            with log.open("ab") as stderr:
                self._process = subprocess.Popen(
                    command,
                    env=variables,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    start_new_session=True,  # Ctrl-C is the runner's to handle
                )
        except OSError as error:
            raise StartError(f"cannot run {command[0]}: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        reaper.watch("group", self._process.pid)
        self._ending: str | None = None
        self._stopping = threading.Lock()
        self._output_ended = False

    def write(self, data: bytes) -> None:
        try:
            self._stdin.write(data)
            self._stdin.flush()
        except ValueError:  # closed by stop()
            raise BrokenPipeError from None

    def lines(self) -> Iterator[bytes]:
        with self._stdout as stdout:
            yield from iter(lambda: stdout.readline(MAX_LINE_BYTES), b"")
        self._output_ended = True

    def stop(self) -> str:
        with self._stopping:
            if self._ending is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(2 if self._output_ended else 0)
                self._ending = describe_exit(self._process.returncode)
                if self._clears_up:
                    self._process.terminate()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        self._process.wait(reaper.SECONDS_TO_CLEAR_UP)
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()
                reaper.forget("group", self._process.pid)
                with contextlib.suppress(OSError):
                    self._stdin.close()
            return self._ending
