"""A large paid run sends nothing until the user has given it a cap."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from metric_tools.contract import Usage
from metric_tools.judge.replay import Replay
from multiref_compass.catalogue.prices import total
from multiref_compass.cost.budget import UNCAPPED_CALLS, UNCAPPED_DOLLARS, Budget, is_paid
from multiref_compass.cost.estimate import estimate
from multiref_compass.engine.execution import Execution
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.engine.preview import replays
from multiref_compass.errors import InputError
from multiref_compass.planning.planner import Task


@dataclass(frozen=True)
class _Outlay:
    by_judge: dict[str, Usage]

    @classmethod
    def of(cls, tasks: Iterable[Task], found: Mapping[Task, Replay]) -> "_Outlay":
        by_judge: dict[str, list[Usage]] = {}
        for task in tasks:
            usage = estimate(task, found.get(task, Replay()))
            by_judge.setdefault(task.backend.judge, []).append(usage)
        totals = {judge: total(usages) for judge, usages in by_judge.items()}
        return cls({judge: usage for judge, usage in totals.items() if usage.calls})

    def is_large(self, budget: Budget) -> bool:
        usages = self.by_judge.values()
        dollars = budget.spent + sum(usage.cost_usd or 0 for usage in usages)
        calls = budget.unpriced_calls + sum(u.calls for u in usages if u.cost_usd is None)
        return bool(usages) and (dollars > UNCAPPED_DOLLARS or calls > UNCAPPED_CALLS)


def require_cap(prepared: PreparedJob, execution: Execution, budget: Budget) -> None:
    """`budget` holds what a scorer's earlier calls took, which counts too."""
    if budget.limit is not None:
        return
    tasks = [t for t in execution.unanswered() if is_paid(t.backend) and not _is_in_vain(t)]
    if not _Outlay.of(tasks, {}).is_large(budget):  # which spares a small run the replay
        return
    outlay = _Outlay.of(tasks, replays(tasks, prepared, execution))
    if outlay.is_large(budget):
        raise InputError(_refusal(outlay, budget))


def _is_in_vain(task: Task) -> bool:
    return bool(task.decided or task.backend.blocked)


def _refusal(outlay: _Outlay, budget: Budget) -> str:
    lines = [
        f"nothing was sent, since judging that may cost over ${UNCAPPED_DOLLARS}, or make over "
        f"{UNCAPPED_CALLS} calls at an unknown price, needs a cap:"
    ]
    for judge, usage in outlay.by_judge.items():
        cost = f"about ${usage.cost_usd or 0:.2f}"
        if usage.cost_usd is None:
            cost = f"no known price; add --judge-price {judge.partition(':')[2]}=INPUT,OUTPUT"
        lines.append(f"  {judge}: {usage.calls} calls, {cost}")
    cost_usd = total(outlay.by_judge.values()).cost_usd
    if cost_usd is not None and len(outlay.by_judge) > 1:
        lines.append(f"  in all: about ${cost_usd:.2f}")
    if budget.spent or budget.unpriced_calls:
        unpriced = f" and {budget.unpriced_calls} unpriced calls" * bool(budget.unpriced_calls)
        lines.append(f"  this scorer's earlier calls: ${budget.spent:.2f}{unpriced}")
    lines.append("Add --max-cost USD, or max_cost in Python, with the most that you would spend.")
    return "\n".join(lines)
