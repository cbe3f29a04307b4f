"""The error that users can cure, the wording of its messages, and the exit statuses."""

import difflib
import sys
from collections.abc import Iterable, Sequence
from enum import IntEnum

PROBLEMS_SHOWN = 200


class InputError(Exception):
    """Bad usage or input. The message names the file, the row, the cause and the cure."""


class ExitStatus(IntEnum):
    DONE = 0
    ERROR_ROWS = 1
    BAD_INPUT = 2
    REGRESSION = 3
    TOO_LITTLE_EVIDENCE = 4
    INTERNAL_ERROR = 70  # EX_SOFTWARE of sysexits.h
    INTERRUPTED = 130
    BROKEN_PIPE = 141  # as for a program that SIGPIPE ends


def require_posix() -> None:
    if sys.platform == "win32":
        raise InputError("multiref-compass does not run on native Windows; install it inside WSL2")


def require_utf8(text: str) -> None:
    """For a name from the command line or the disk, which a run's JSON files must hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{text!a} is not UTF-8, so it cannot be recorded; rename it") from None


def refuse(source: object, problems: Sequence[str]) -> None:
    """Raise one error that lists all the problems, if there are any."""
    if len(problems) == 1:
        raise InputError(f"{source}: {problems[0]}")
    if problems:
        more = len(problems) - PROBLEMS_SHOWN
        lines = [*problems[:PROBLEMS_SHOWN], *([f"and {more} more"] if more > 0 else [])]
        raise InputError("\n  ".join([f"{source} has {len(problems)} problems:", *lines]))


def some(names: Iterable[str], shown: int = 3, joint: str = ", ") -> str:
    """For a message: the first few, and how many more there are."""
    listed = list(names)
    return joint.join(listed[:shown]) + f" and {len(listed) - shown} more" * (len(listed) > shown)


def did_you_mean(word: str, candidates: Iterable[str], cutoff: float = 0.6) -> str:
    close = difflib.get_close_matches(word, list(candidates), 1, cutoff)
    return f" (did you mean '{close[0]}'?)" if close else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
