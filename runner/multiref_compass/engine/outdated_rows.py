"""Finds the rows that an older version of a judge scored than their rivals on the same prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from natsort import natsorted

from metric_tools.contract import Code, Response
from multiref_compass.planning.planner import Task


def outdated(tasks: Iterable[Task], response_of: Callable[[Task], Response]) -> dict[Task, str]:
    """Each with the version that should judge it: the last by its number or date."""
    rivals: dict[tuple[str, str], dict[Task, set[str]]] = defaultdict(dict)
    for task in tasks:
        response = response_of(task)
        if response.status != "error" and response.usage and response.usage.model_versions:
            versions = set(response.usage.model_versions)
            rivals[task.backend.task, task.sample.sample_id][task] = versions
    found: dict[Task, str] = {}
    for of_a_prompt in rivals.values():
        newest = natsorted(set().union(*of_a_prompt.values()))[-1]
        found |= {task: newest for task, versions in of_a_prompt.items() if versions != {newest}}
    return found


def as_error(response: Response, newest: str) -> Response:
    versions = response.usage.model_versions if response.usage else []
    older = ", ".join(version for version in versions if version != newest)
    reason = (
        f"{older} judged this row, and {newest} has since judged this prompt; "
        "run again to have the newer version judge it too"
    )
    return Response.unscored(Code.JUDGE_FAILED, reason)
