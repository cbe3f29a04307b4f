"""A progress bar for each metric and step. Off a terminal, a line now and then, for a job's log."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

from multiref_compass.console import say
from multiref_compass.planning.planner import Plan, Task

SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(plan: Plan, answered: Counter[str]) -> Iterator[Callable[[Task], None]]:
    """Yields the function to call when a task is answered."""
    totals = Counter(task.backend.task for task in plan.tasks)
    width = max(map(len, totals), default=0)
    last_line = time.monotonic()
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

        def advance(task: Task) -> None:
            nonlocal last_line
            name = task.backend.task
            bars[name].update()
            answered[name] += 1
            is_due = time.monotonic() - last_line > SECONDS_BETWEEN_LINES
            if (is_due or answered[name] == totals[name]) and not sys.stderr.isatty():
                last_line = time.monotonic()
                in_all = f"{answered.total()} of {totals.total()} tasks in all"
                say(f"{name}: {answered[name]} of {totals[name]} ({in_all})")

        yield advance
