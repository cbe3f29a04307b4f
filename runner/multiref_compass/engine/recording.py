"""Turns a finished execution into results.jsonl, and notes where its results came from."""

from collections.abc import Container, Iterator
from pathlib import Path

from metric_tools.contract import Code, Response
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.engine.execution import Execution
from multiref_compass.planning.cache import Result
from multiref_compass.planning.planner import Plan, Task
from multiref_compass.runs.output import save_artifact
from multiref_compass.runs.record import Record

_NOT_REACHED = Result(
    response=Response.unscored(Code.NOT_REACHED, "the gate had its verdict before this row")
)


def provenance(plan: Plan) -> dict[str, MetricInfo]:
    infos = {name: backend.info() for name, backend in plan.backends.items()}
    for info in infos.values():
        for step in (infos[name] for name in info.steps if info.backend):
            info.judge = info.judge or step.judge
            info.indicative |= step.indicative
    return infos


def records(
    plan: Plan,
    execution: Execution,
    infos: dict[str, MetricInfo],
    folder: Path,
    not_reached: Container[Task] = (),
) -> Iterator[Record]:
    """Completes `infos` with environments, devices and model versions as it goes."""
    for name, tasks in plan.rows.items():
        info = infos[name]
        charged: set[object] = set()
        for sample, task in zip(plan.samples, tasks, strict=True):
            if task is None:
                continue
            result = _NOT_REACHED if task in not_reached else execution.result(task)
            _note_origin(info, result)
            response, origin = task.charged(result.response), execution.origin(task)
            was_supplied = task.decided is not None and task.decided.status == "done"
            yield Record(
                metric=name,
                sample_id=sample.sample_id,
                model_name=sample.model_name,
                seed=sample.seed,
                length=task.shortfall,
                board=sample.board,
                video_path=sample.video_path,
                status=response.status,
                score=response.score,
                raw_score=response.raw_score,
                reason=response.reason,
                code=response.code,
                backend="given" if was_supplied else info.backend,
                judge="" if was_supplied else info.judge,
                details=response.details,
                output=response.output,
                usage=None if origin in charged else response.usage,
                artifacts={a.name: save_artifact(folder, a) for a in response.artifacts or ()},
            )
            if response.usage:
                charged.add(origin)


def _note_origin(info: MetricInfo, result: Result) -> None:
    usage = result.response.usage
    for known, found in (
        (info.environments, [result.environment]),
        (info.stacks, [result.stack]),
        (info.devices, [result.device]),
        (info.model_versions, usage.model_versions if usage else []),
    ):
        for item in found:
            if item and item not in known:
                known.append(item)
                known.sort()
