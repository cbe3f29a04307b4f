"""What a run would do and cost, found with no call; and whether it needs a cap."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from metric_tools.contract import Response, TaskQuote, Usage
from multiref_compass.catalogue.prices import total
from multiref_compass.cost.budget import UNCAPPED_CALLS, UNCAPPED_DOLLARS, Budget, is_paid
from multiref_compass.cost.quote import Quote, by_judge, quote
from multiref_compass.engine.execution import Execution, consulted
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.errors import InputError
from multiref_compass.planning.planner import Task


@dataclass(frozen=True)
class Preview:
    name: str  # of a metric or step
    backend: str
    tasks: int
    skipped: int
    to_run: int  # the rest are cached, given, identical to another task, or bound to fail
    usage: Usage | None  # estimated, for a remote judge


def preview(prepared: PreparedJob) -> tuple[list[Preview], Quote]:
    plan = prepared.plan
    with consulted(prepared) as execution:
        unanswered = list(execution.unanswered())
        judged = [task for task in unanswered if task.backend.is_remote_judge and not task.decided]
        quotes = _uncached(judged, execution)
    tasks = Counter(task.backend for task in plan.tasks)
    skipped = Counter(t.backend for t in plan.tasks if t.decided and t.decided.status == "skipped")
    to_run = Counter(task.backend for task in unanswered)
    estimates = {task: found.usage for task, found in quotes.items()}
    previews = [
        Preview(
            name,
            backend.judge or backend.label or "not covered",
            tasks[backend],
            skipped[backend],
            to_run[backend],
            total(usage for task, usage in estimates.items() if task.backend is backend)
            if backend.is_remote_judge
            else None,
        )
        for name, backend in plan.backends.items()
    ]
    quoted = quote(estimates, prepared.job.settings, date.today())
    return previews, replace(quoted, in_jobs=sum(q.calls_in_jobs for q in quotes.values()))


def require_cap(execution: Execution, budget: Budget) -> None:
    """A large paid run sends nothing until the user has given it a cap.

    `budget` holds what a scorer's earlier calls took, which counts too.
    """
    if budget.limit is not None:
        return
    paid = (task for task in execution.unanswered() if is_paid(task.backend))
    tasks = [task for task in paid if not (task.decided or task.backend.blocked)]
    outlay = _if_large(execution.quoter.quotes(tasks, {}), budget)
    if outlay and execution.quoter.has_replies():  # a small run is spared the search for them
        outlay = _if_large(_uncached(tasks, execution), budget)
    execution.quoter.close()
    if outlay:
        raise InputError(_refusal(outlay, budget))


def _uncached(tasks: Sequence[Task], execution: Execution) -> dict[Task, TaskQuote]:
    """For unanswered tasks of a remote judge: the calls that no cached reply or job answers."""
    if not execution.quoter.has_replies():
        return execution.quoter.quotes(tasks, {})
    found: dict[Task, TaskQuote] = {}

    def answer(step: Task) -> Response | None:
        if execution.is_answered(step):
            return execution.result(step).response
        return found[step].response if step in found else None

    steps = dict.fromkeys(step for task in tasks for step in task.steps)
    for wave in ([s for s in steps if s.backend.is_remote_judge and not answer(s)], tasks):
        given = {}
        for task in (task for task in wave if task not in found):
            answers = {step.backend.task: answer(step) for step in task.steps}
            inputs = {name: r.output for name, r in answers.items() if r and r.output is not None}
            if len(inputs) == len(answers):
                given[task] = inputs, execution.required_versions.get(task, "")
            elif ending := answers[min(answers.keys() - inputs.keys())]:  # a skip or an error
                found[task] = TaskQuote(response=ending)
        found |= execution.quoter.quotes([task for task in wave if task not in found], given)
    return {task: found[task] for task in tasks}


def _if_large(quotes: Mapping[Task, TaskQuote], budget: Budget) -> dict[str, Usage]:
    """What each judge would take; or nothing, if that needs no cap."""
    outlay = by_judge({task: quote.usage for task, quote in quotes.items()})
    dollars = budget.spent + sum(usage.cost_usd or 0 for usage in outlay.values())
    calls = budget.unpriced_calls + sum(u.calls for u in outlay.values() if u.cost_usd is None)
    is_large = dollars * budget.shards > UNCAPPED_DOLLARS or calls * budget.shards > UNCAPPED_CALLS
    return outlay if is_large else {}


def _refusal(outlay: Mapping[str, Usage], budget: Budget) -> str:
    lines = [
        f"nothing was sent, since judging that may cost over ${UNCAPPED_DOLLARS}, or make over "
        f"{UNCAPPED_CALLS} calls at an unknown price, needs a cap:"
    ]
    for judge, usage in outlay.items():
        cost = f"about ${usage.cost_usd or 0:.2f}"
        if usage.cost_usd is None:
            cost = f"no known price; add --judge-price {judge.partition(':')[2]}=INPUT,OUTPUT"
        lines.append(f"  {judge}: {usage.calls} calls, {cost}")
    cost_usd = total(outlay.values()).cost_usd
    if cost_usd is not None and len(outlay) > 1:
        lines.append(f"  in all: about ${cost_usd:.2f}")
    if budget.shards > 1:
        lines.append(f"  this is one shard of {budget.shards}, and a cap holds for each by itself")
    if budget.spent or budget.unpriced_calls:
        unpriced = f" and {budget.unpriced_calls} unpriced calls" * bool(budget.unpriced_calls)
        lines.append(f"  this scorer's earlier calls: ${budget.spent:.2f}{unpriced}")
    lines.append("Add --max-cost USD, or max_cost in Python, with the most that you would spend.")
    return "\n".join(lines)
