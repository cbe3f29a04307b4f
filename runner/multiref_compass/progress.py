"""A progress bar for each metric and step. Off a terminal, a line as each one ends."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

from multiref_compass.console import say
from multiref_compass.planner import Plan, Task


@contextmanager
def progress(plan: Plan, answered: Counter[str]) -> Iterator[Callable[[Task], None]]:
    """Yields the function to call when a task is answered."""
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

        def advance(task: Task) -> None:
            name = task.backend.task
            bars[name].update()
            answered[name] += 1
            if answered[name] == totals[name] and not sys.stderr.isatty():
                say(f"{name}: {totals[name]} of {totals[name]}")

        yield advance
