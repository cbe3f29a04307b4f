"""Messages for the person who runs the command. They go to stderr, above any progress bars."""

import sys

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def warn(message: str) -> None:
    say(f"warning: {message}")
