"""The runner's end of the contract with one running worker."""

import contextlib
import json
import queue
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from metric_tools import contract
from metric_tools.contract import MAX_USAGE, Code, Notice, Response
from metric_tools.serving import strict_json
from multiref_compass.runtimes import Channel

LONGEST_WAIT = 10**8  # seconds; more means never, and would overflow the clock

_FREE_FORM = {"details", "output", "artifacts"}

LAST_WORDS = 300  # characters


class WorkerLost(Exception):
    """The worker crashed, hung or broke the contract, and has been stopped."""


class Worker:
    """Threads read and write for it, so that a worker that hangs cannot block the caller."""

    def __init__(self, channel: Channel, on_output: Callable[[], None] = lambda: None) -> None:
        self.channel = channel
        self._on_output = on_output
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def send(self, request: dict[str, Any]) -> None:
        self._outbox.put(json.dumps(request).encode() + b"\n")

    def receive(
        self, seconds: float, on_notice: Callable[[Notice], None] = lambda _: None
    ) -> Response | None:
        """The next response, or None if none comes in time."""
        deadline = time.monotonic() + min(seconds, LONGEST_WAIT)
        while True:
            try:
                line = self._inbox.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                return None
            if line is None:
                self._inbox.put(None)  # or the next call would wait for a worker that has gone
                raise WorkerLost(self.stop())
            try:
                message = read_line(line)
            except ValidationError as error:
                cause = f"printed what is not a response ({contract.explain(error)})"
                raise self.lost(cause) from None
            if isinstance(message, Response):
                return message
            on_notice(message)

    def ask(self, request: dict[str, Any], seconds: float = 600) -> Response:
        self.send(request)
        response = self.receive(seconds)
        if response is None:
            raise self.lost(f"gave no answer in {seconds:g} s")
        return response

    def lost(self, cause: str) -> WorkerLost:
        self.stop()
        return WorkerLost(cause)

    def stop(self) -> str:
        self._outbox.put(None)
        return self.channel.stop()

    def _read(self) -> None:
        try:
            for line in self.channel.lines():
                if line.strip():
                    self._inbox.put(line)
                    self._on_output()
        finally:
            self._inbox.put(None)
            self._on_output()

    def _write(self) -> None:
        with contextlib.suppress(OSError):  # the reader reports a worker's end
            for data in iter(self._outbox.get, None):
                self.channel.write(data)


def read_line(line: bytes) -> Response | Notice:
    """Raises ValidationError if it is neither. A response that cannot be trusted is an error."""
    try:
        response = Response.model_validate_json(line)
    except ValidationError as error:
        try:
            return Notice.model_validate_json(line)
        except ValidationError:
            raise error from None
    if flaw := _flaw(line, response):
        reason = f"the tool's response is malformed: {flaw}"
        return Response.unscored(Code.TOOL_FAILED, reason, id=response.id)
    return response


def _flaw(line: bytes, response: Response) -> str:
    try:
        given = strict_json.loads(line)
    except ValueError as error:
        return str(error)
    if place := strict_json.truth_taken_for_number(given, response.model_dump(exclude=_FREE_FORM)):
        return f"{place} is a truth value, not a number"
    if response.usage and not response.usage.is_possible():
        return f"each count and cost in usage must be from 0 to {MAX_USAGE:,}"
    return ""


def last_words(log: Path) -> str:
    """A worker that dies before it is sent any secret usually ends its log with the cause."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - 2**16))
            ending = file.read(2**16).decode(errors="replace")
    except OSError:
        return ""
    uncoloured = re.sub(r"\x1b\[[\d;]*m", "", ending)
    last = uncoloured.strip().rpartition("\n")[2]
    return f" ({last[-LAST_WORDS:]})" if last else ""
