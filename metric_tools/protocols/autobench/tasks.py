"""VideoAutoBench: a model answers a question on a long video; a judge compares two answers."""

import json
from typing import Any

from pydantic import BaseModel

from metric_tools.contract import NonBlank, Request, Response, validated
from metric_tools.judging.judge import Judge
from metric_tools.judging.provider import Part, Text
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.autobench.rule import POINTS, Mode, outcome
from metric_tools.protocols.autobench.video import LongVideo, shown


class _Asked(LongVideo):
    prompt: NonBlank  # the question


class _Answer(BaseModel):
    response: str


class _Contest(_Asked, _Answer):
    persona: str
    reference: NonBlank
    mode: Mode = "selected"
    swap: bool = False


def autobench_answer(judge: Judge, request: Request) -> Response:
    """Here the provider is the tested model. It never learns the persona."""
    asked = validated(_Asked, request.sample.model_dump())
    task = f"{rubric('autobench_answer').text}\n\n{asked.prompt}"
    return Response.done(_Answer(response=judge.write_text(shown(asked), task)))


def autobench(judge: Judge, request: Request) -> Response:
    """The score is that of the protocol's order, in which the reference is answer A."""
    answer = request.inputs.get("autobench_answer", {})
    contest = validated(_Contest, request.sample.model_dump() | answer)
    video, earned = shown(contest), POINTS[contest.mode]
    items = _compare(judge, video, contest, contest.reference, contest.response)
    result = outcome(items[-1]["verdict"])
    details = {
        "outcome": result,
        "length_ratio": len(contest.response) / len(contest.reference),
        "items": items,
    }
    if contest.swap:
        swapped = _compare(judge, video, contest, contest.response, contest.reference)
        other = outcome(swapped[-1]["verdict"], swapped=True)
        details |= {"swapped_outcome": other, "swapped_points": earned[other], "swapped": swapped}
    return Response.of_share(earned[result], reason=items[-1]["reason"], details=details)


def _compare(
    judge: Judge, video: list[Part], contest: _Contest, a: str, b: str
) -> list[dict[str, Any]]:
    """The verdict on each criterion; the last is the overall one."""
    texts = {"Persona": contest.persona, "Question": contest.prompt, "Answer A": a, "Answer B": b}
    # Quoted, so that an answer cannot pose as the other one or as the instructions.
    pair = "\n\n".join(f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in texts.items())
    rules = rubric("autobench")
    return [
        {"id": v.question.id, "question": v.question.text, "verdict": v.answer, "reason": v.reason}
        for v in judge.ask([*video, Text(pair)], rules.text, rules.questions())
    ]
