"""Holds a response that keeps the contract to its task, and to its rivals on the same prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from pydantic import ValidationError

from metric_tools.contract import Code, Response, explain
from metric_tools.protocols.multiref.checklist import Checklist
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import warn
from multiref_compass.planning.cache import ServedVersions
from multiref_compass.planning.planner import Plan, Task
from multiref_compass.runs.grid import JUDGE_SD

_UNEXPLAINED = {
    "error": (Code.TOOL_FAILED, "the tool reported an error and gave no reason"),
    "skipped": (Code.NOT_APPLICABLE, "the tool skipped this row and gave no reason"),
}


class ResponseChecks:
    def __init__(self, plan: Plan) -> None:
        own = (step for backend in plan.backends.values() for step in backend.metric.steps)
        self._steps = {*catalogue().steps, *own}
        self._warned: set[tuple[str, str]] = set()

    def checked(self, task: Task, response: Response) -> Response:
        """The same object if nothing is amiss; else a mended copy, or an error."""
        if response.status in _UNEXPLAINED:
            return _explained(response)
        if misfit := self._misfit(task, response):
            return Response.unscored(Code.TOOL_FAILED, misfit, usage=response.usage)
        columns = (*task.backend.metric.columns, JUDGE_SD)
        truths = [key for key in columns if isinstance(response.details.get(key), bool)]
        if not truths:
            return response
        for name, key in sorted({(task.backend.task, key) for key in truths} - self._warned):
            self._warned.add((name, key))
            warn(f"{name}: details.{key} is a truth value, not a number, so it is left out")
        return response.model_copy(update={"details": response.details | dict.fromkeys(truths)})

    def _misfit(self, task: Task, response: Response) -> str:
        name, output = task.backend.task, response.output
        if name == "checklist":
            try:
                Checklist.model_validate(output)
            except ValidationError as error:
                return f"the tool's checklist is malformed: {explain(error)}"
        if isinstance(task.backend.program, Tool):  # they have steps that no catalogue lists
            return ""
        if name not in self._steps:
            return "" if response.score else f"{name} is a metric, and the tool gave no score"
        if output is None:
            return f"{name} is a step, and the tool gave no output"
        if isinstance(output.get("paste_penalty"), bool):
            return "the tool's paste_penalty is a truth value, not a number"
        return ""


def _explained(response: Response) -> Response:
    if response.code and response.reason.strip():
        return response
    code, reason = _UNEXPLAINED[response.status]
    return response.model_copy(
        update={"code": response.code or code, "reason": response.reason.strip() or reason}
    )


def outdated_rows(
    tasks: Iterable[Task], response_of: Callable[[Task], Response], served: ServedVersions
) -> dict[Task, str]:
    """Those that an older version of a judge scored than their rivals, each with the version that
    should judge it: the one that was served last."""
    rivals: dict[tuple[str, str], dict[Task, set[str]]] = defaultdict(dict)
    for task in tasks:
        response = response_of(task)
        if response.status != "error" and response.usage and response.usage.model_versions:
            versions = set(response.usage.model_versions)
            rivals[task.backend.task, task.sample.sample_id][task] = versions
    found: dict[Task, str] = {}
    for of_a_prompt in rivals.values():
        if len(mixed := set().union(*of_a_prompt.values())) > 1:
            newest = served.latest(mixed)
            found |= {task: newest for task, own in of_a_prompt.items() if own != {newest}}
    return found


def as_outdated(response: Response, newest: str) -> Response:
    versions = response.usage.model_versions if response.usage else []
    older = ", ".join(version for version in versions if version != newest)
    reason = (
        f"{older} judged this row, and {newest} has since judged this prompt; "
        "run again to have the newer version judge it too"
    )
    return Response.unscored(Code.JUDGE_FAILED, reason)
