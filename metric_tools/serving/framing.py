"""Cuts a stream of lines into JSON messages: one a line, or pretty-printed over several."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

BOM = b"\xef\xbb\xbf"


@dataclass(frozen=True)
class Malformed:
    cause: str


def messages(lines: Iterable[bytes]) -> Iterator[Any | Malformed]:
    """Yield each message as soon as its last line is read. No line is parsed more than twice.

    A line that starts with a brace, indented no deeper than the message's first, always opens or
    closes a message, so a broken one never swallows the next.
    """
    pending = None
    for raw in lines:
        line = raw.removeprefix(BOM).rstrip()
        if not line:
            continue
        if pending and pending.is_interrupted_by(line):
            yield _parse(pending.lines)
            pending = None
        if pending:
            pending.add(line)
            if pending.is_closed():
                yield _parse(pending.lines)
                pending = None
            continue
        message = _parse([line])
        if isinstance(message, _Unfinished) and line.lstrip().startswith(b"{"):
            pending = _Pending(line)
        else:
            yield message
    if pending:
        yield _parse(pending.lines)


class _Pending:
    """The lines so far of a message that has several."""

    def __init__(self, first: bytes) -> None:
        self.lines: list[bytes] = []
        self._margin = _indent(first)
        self._brackets: list[bytes] = []  # those still open
        self.add(first)

    def add(self, line: bytes) -> None:
        self.lines.append(line)
        outside_strings = line.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2]
        for bracket in re.findall(rb"[][{}]", b"".join(outside_strings)):
            if bracket in b"[{":
                self._brackets.append(bracket)
            elif self._brackets:
                self._brackets.pop()

    def is_closed(self) -> bool:
        last = self.lines[-1]
        return not self._brackets or (
            last.lstrip().startswith(b"}") and _indent(last) <= self._margin
        )

    def is_interrupted_by(self, line: bytes) -> bool:
        value_is_due = self._brackets[-1] == b"[" or self.lines[-1].endswith(b":")
        nested = value_is_due and _indent(line) > self._margin
        return line.lstrip().startswith(b"{") and not nested


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


class _Unfinished(Malformed):
    """Valid so far: more lines may complete it."""


def _parse(lines: list[bytes]) -> Any | Malformed:
    try:
        return json.loads(b"\n".join(lines).decode())
    except json.JSONDecodeError as error:
        kind = _Unfinished if error.pos >= len(error.doc) else Malformed
        return kind(f"not JSON: {error}")
    except (ValueError, RecursionError) as error:
        return Malformed(f"not JSON in UTF-8: {error}")
