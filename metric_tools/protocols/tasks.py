"""The table of judged tasks, and what surrounds each of them under any provider."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import stdev
from typing import Literal, TypeVar

from metric_tools.contract import Code, Request, Response, Unscored, Usage
from metric_tools.judging import material
from metric_tools.judging.judge import Judge
from metric_tools.judging.provider import Provider
from metric_tools.judging.registry import JudgeOptions
from metric_tools.protocols.autobench import tasks as autobench
from metric_tools.protocols.live_check import live_check
from metric_tools.protocols.multiref import fidelity, following, hearing
from metric_tools.protocols.multiref.checklist import Checklist
from metric_tools.protocols.multiref.checklist_writing import ChecklistMaker, written_by_judge
from metric_tools.protocols.multiref.dialogue import may_have_lines, stated_lines
from metric_tools.protocols.multiref.rule import mean
from metric_tools.protocols.vgif import compiling
from metric_tools.protocols.vgif import scoring as vgif


@dataclass(frozen=True)
class Task:
    run: Callable[[Judge, Request], Response]
    tier: Literal["pro", "flash"]  # the protocol's choice of Gemini model
    hears: bool = False
    needs_checklist: bool = False  # `run` then finds it in `request.inputs`
    calls: int = 1  # the most for one repeat, with no retry or audit


def _checklist(_: Judge, request: Request) -> Response:
    return Response.done(Checklist.model_validate(request.inputs["checklist"]))


MULTIREF_TASKS = {
    "anatomical_consistency": Task(fidelity.anatomical_consistency, "pro"),
    "detail_preservation": Task(fidelity.detail_preservation, "flash"),
    "detail_binding": Task(fidelity.detail_binding, "flash"),
    "visual_event_sound_alignment": Task(
        hearing.visual_event_sound_alignment, "flash", hears=True, calls=2
    ),
    "source_correctness": Task(hearing.source_correctness, "flash", hears=True, calls=2),
    "visual_task_following": Task(following.visual_task_following, "pro", needs_checklist=True),
    "audio_task_following": Task(
        following.audio_task_following, "pro", hears=True, needs_checklist=True
    ),
    "temporal_order_following": Task(
        following.temporal_order_following, "pro", needs_checklist=True
    ),
    "speech_content_accuracy": Task(
        following.speech_content_accuracy, "pro", hears=True, needs_checklist=True
    ),
    "checklist": Task(_checklist, "pro", needs_checklist=True),
    "paste_artifact": Task(fidelity.paste_artifact, "pro"),
    "stable_speaking_frontal_face": Task(hearing.stable_speaking_frontal_face, "flash", hears=True),
}
TASKS = MULTIREF_TASKS | {
    "vgif": Task(vgif.vgif, "pro"),
    "vgif_compile": Task(compiling.vgif_compile, "pro"),
    "autobench": Task(autobench.autobench, "pro"),
    "autobench_answer": Task(autobench.autobench_answer, "pro"),
}
REMOTE_TASKS = TASKS | {"live_check": Task(live_check, "pro")}

Model = TypeVar("Model")
ToolOptions = TypeVar("ToolOptions", bound=JudgeOptions)


def service_tasks(
    provider_for: Callable[[Model, Request, ToolOptions], Provider],
    make_checklist: ChecklistMaker = written_by_judge,
    tasks: Mapping[str, Task] = TASKS,
) -> dict[str, Callable[[Model, Request, ToolOptions], Response]]:
    """The `tasks` of a Service whose judge is the one that `provider_for` gives."""

    def serve(task: Task, model: Model, request: Request, options: ToolOptions) -> Response:
        provider = provider_for(model, request, options)
        return respond(task, provider, request, options, make_checklist)

    return {name: partial(serve, task) for name, task in tasks.items()}


def respond(
    task: Task,
    provider: Provider,
    request: Request,
    options: JudgeOptions,
    make_checklist: ChecklistMaker = written_by_judge,
) -> Response:
    usage = Usage()
    judge = Judge(
        provider, usage, options.seed, rejudge=options.rejudge, model_version=options.model_version
    )
    try:
        if task.hears and not provider.hears:
            reason = f"{provider.name} cannot hear, and this needs a judge that does"
            raise Unscored(Code.NOT_COVERED, reason)
        if task.needs_checklist:
            request = _with_checklist(judge, request, make_checklist)
        response = _repeated(task, judge, request, options.repeats)
    except Unscored as unscored:
        response = Response.unscored(unscored.code, unscored.reason)
    return response if usage == Usage() else response.model_copy(update={"usage": usage})


def _repeated(task: Task, judge: Judge, request: Request, repeats: int) -> Response:
    responses = []
    for repeat in range(repeats):
        responses.append(task.run(replace(judge, repeat=repeat), request))
        if responses[0].status == "done":  # a step has no score whose spread could be shown
            break
    return _averaged(responses)


def _averaged(responses: Sequence[Response]) -> Response:
    """Scores and numeric details are means; items and reason are the first scored repeat's."""
    rated = [response for response in responses if response.score is not None]
    if len(responses) == 1 or not rated:
        return responses[0]
    scores = [response.score for response in rated if response.score is not None]
    details = dict(rated[0].details)
    for key in details:
        values = [response.details.get(key) for response in rated]
        if all(value is None or type(value) in (int, float) for value in values):
            details[key] = mean(values)
    details["repeat_scores"] = [response.score for response in responses]
    details["judge_sd"] = stdev(scores) if len(scores) > 1 else None
    raw_score = mean(response.raw_score for response in rated)
    return rated[0].model_copy(
        update={"score": mean(scores), "raw_score": raw_score, "details": details}
    )


def _with_checklist(judge: Judge, request: Request, make_checklist: ChecklistMaker) -> Request:
    if request.input("checklist", Checklist):
        return request
    if request.task == "speech_content_accuracy":
        if stated_lines(request.sample) is not None:  # which is all that it would read
            return request
        if not may_have_lines(request.sample.prompt):
            raise Unscored(Code.NOT_APPLICABLE, "the prompt quotes nothing")
    if request.task != "checklist":
        material.generated_clip(request.sample)  # a broken clip must cost no call
    made = make_checklist(judge, request.sample).model_dump()
    return request.model_copy(update={"inputs": {**request.inputs, "checklist": made}})
