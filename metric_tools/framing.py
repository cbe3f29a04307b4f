"""Cuts a stream of lines into JSON messages: one a line, or pretty-printed over several."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Malformed:
    cause: str


def messages(lines: Iterable[bytes]) -> Iterator[Any | Malformed]:
    """Yield each message as soon as its last line is read.

    A brace in the first column always opens or closes a message, so a broken one never swallows
    the next.
    """
    pending: list[bytes] = []
    for raw in lines:
        line = raw.removeprefix(b"\xef\xbb\xbf").rstrip()
        if not line:
            continue
        if pending and line.startswith(b"{"):
            yield _parse(pending)
            pending = []
        pending.append(line)
        closes = line.startswith(b"}") or not pending[0].lstrip().startswith(b"{")
        if closes or line.endswith(b"}"):
            message = _parse(pending)
            if closes or not isinstance(message, _Unfinished):
                yield message
                pending = []
    if pending:
        yield _parse(pending)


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
