"""Text for the person who runs the command. Messages go to stderr, above any progress bars."""

import sys
from collections.abc import Iterable, Sequence

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def warn(message: str) -> None:
    say(f"warning: {message}")


def aligned(rows: Iterable[Sequence[object]], gap: str = "  ", *, figures: bool = False) -> str:
    """Columns, by their width in a terminal. With `figures`, all but the first align right."""
    from tabulate import simple_separated_format, tabulate  # slow to import

    cells = [[str(cell) for cell in row] for row in rows]
    sides = ["right" if figures and n else "left" for n in range(max(map(len, cells), default=0))]
    style = simple_separated_format(gap)
    return tabulate(
        cells, (), style, colalign=sides, disable_numparse=True, preserve_whitespace=True
    )
