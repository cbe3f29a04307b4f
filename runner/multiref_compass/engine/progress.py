"""A progress bar for each metric and step. Off a terminal, a line now and then, for a job's log."""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from tqdm import tqdm

from multiref_compass.console import say
from multiref_compass.planning.planner import Plan, Task

SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(
        self, bars: Mapping[str, Any], totals: Counter[str], answered: Counter[str]
    ) -> None:
        self._bars, self._totals, self._answered = bars, totals, answered
        self._last_line = time.monotonic()

    def advance(self, task: Task) -> None:
        name = task.backend.task
        self._bars[name].update()
        self._answered[name] += 1
        if (self._is_due() or self._answered[name] == self._totals[name]) and not _on_terminal():
            self._say(f"{name}: {self._answered[name]} of {self._totals[name]} ({self._in_all()})")

    def tick(self, pause: str) -> None:
        """Speaks even if no task ends. `pause` is the cause of one that is under way, if any."""
        if self._is_due() and (pause or not _on_terminal()):
            state = f"still waiting on {pause}" if pause else "still working"
            self._say(f"{state} ({self._in_all()})")

    def _is_due(self) -> bool:
        return time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES

    def _in_all(self) -> str:
        return f"{self._answered.total()} of {self._totals.total()} tasks in all"

    def _say(self, line: str) -> None:
        self._last_line = time.monotonic()
        say(line)


def _on_terminal() -> bool:
    return sys.stderr.isatty()


@contextmanager
def progress(plan: Plan, answered: Counter[str]) -> Iterator[Progress]:
    totals = Counter(task.backend.task for task in plan.tasks)
    width = max(map(len, totals), default=0)
    with ExitStack() as stack:
        bars = {
            name: stack.enter_context(
                tqdm(
                    desc=name.ljust(width),
                    total=totals[name],
                    initial=answered[name],
                    unit="row",
                    leave=False,
                    disable=None,
                )
            )
            for name in plan.backends
            if totals[name]
        }
        yield Progress(bars, totals, answered)
