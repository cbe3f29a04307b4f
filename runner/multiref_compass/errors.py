"""The error that users can cure, and the exit statuses."""

from enum import IntEnum


class InputError(Exception):
    """Bad usage or input. The message names the file, the row, the cause and the cure."""


class ExitStatus(IntEnum):
    DONE = 0
    ERROR_ROWS = 1
    BAD_INPUT = 2
    REGRESSION = 3
    TOO_LITTLE_EVIDENCE = 4
    INTERRUPTED = 130
