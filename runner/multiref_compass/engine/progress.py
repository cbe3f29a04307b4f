"""A progress bar for each metric and step. Off a terminal, a line now and then, for a job's log."""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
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
        is_last = self._answered[name] == self._totals[name]
        if (self._is_due() or is_last) and not sys.stderr.isatty():
            self._say(f"{name}: {self._answered[name]} of {self._totals[name]} ({self._in_all()})")

    def tick(self, pause: str) -> None:
        """Speaks even if no task ends. `pause` is the cause of one that is under way, if any."""
        if self._is_due() and (pause or not sys.stderr.isatty()):
            state = f"still waiting on {pause}" if pause else "still working"
            self._say(f"{state} ({self._in_all()})")

    def _is_due(self) -> bool:
        return time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES

    def _in_all(self) -> str:
        return f"{self._answered.total()} of {self._totals.total()} tasks in all"

    def _say(self, line: str) -> None:
        self._last_line = time.monotonic()
        say(line)


@contextmanager
def progress(plan: Plan, answered: Counter[str]) -> Iterator[Progress]:
    totals = Counter(task.backend.task for task in plan.tasks)
    width = max(map(len, totals), default=0)
    new_bar = partial(tqdm, unit="row", leave=False, disable=None)
    with ExitStack() as stack:
        bars = {}
        for name in plan.backends:
            if totals[name]:
                bar = new_bar(desc=name.ljust(width), total=totals[name], initial=answered[name])
                bars[name] = stack.enter_context(bar)
        yield Progress(bars, totals, answered)
