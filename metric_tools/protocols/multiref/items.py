"""Verdicts as a response shows them: `details.items`, and the rationale in `reason`."""

from collections.abc import Sequence
from typing import Any

from metric_tools.contract import Code, Response
from metric_tools.judging.judge import AnsweredQuestion
from metric_tools.protocols import timed_remarks
from metric_tools.protocols.multiref import rule

REASONS_SHOWN = 3

Item = dict[str, Any]


def item(verdict: AnsweredQuestion, **fields: Any) -> Item:
    shown = {"id": verdict.question.id, "question": verdict.question.text, **_answer(verdict)}
    if verdict.first:
        shown["first"] = _answer(verdict.first)
    return shown | fields


def rationale(items: Sequence[Item]) -> str:
    """The reasons for the weakest items, which are the ones that explain a score."""
    rated = sorted((i for i in items if i["score"] is not None), key=lambda i: i["score"])
    reasons = dict.fromkeys(i["reason"] for i in rated or items if i["reason"])
    return " | ".join(list(reasons)[:REASONS_SHOWN])


def scored(result: rule.Score | None, items: Sequence[Item], **details: Any) -> Response:
    assert result is not None, "a task with no rated item must skip"
    if findings := timed_remarks.findings(items, result.score):
        details["findings"] = findings
    return Response.scored(*result, reason=rationale(items), details={**details, "items": items})


def unrated(code: Code, cause: str, items: Sequence[Item]) -> Response:
    """A skip after the judge found that no item applies."""
    reason = ": ".join(filter(None, [cause, rationale(items)]))
    return Response.unscored(code, reason, details={"items": items})


def _answer(verdict: AnsweredQuestion) -> Item:
    shown = {
        "verdict": verdict.answer,
        "score": rule.points(verdict.answer),
        "reason": verdict.reason,
        "doubtful": verdict.doubtful,
    }
    return shown if verdict.probability is None else shown | {"probability": verdict.probability}
