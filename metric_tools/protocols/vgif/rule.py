"""VGIF-Score's arithmetic, for a judge's answers and for recorded ones alike."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from metric_tools.contract import Response
from metric_tools.protocols.vgif.dependency import obstacles
from metric_tools.protocols.vgif.entry import DIMENSIONS, Question, depths

HIGHEST_RATING = 5

Status = Literal["passed", "missed", "blocked"]


@dataclass(frozen=True)
class Answer:
    answer: str  # Yes or No
    reason: str = ""


@dataclass(frozen=True)
class Rating:
    score: int
    reason: str = ""


@dataclass(frozen=True)
class QuestionResult:
    status: Status
    causes: frozenset[str] = frozenset()  # the missed questions that it fails by


def propagate(questions: Sequence[Question], matched: Container[str]) -> dict[str, QuestionResult]:
    """A question passes if its answer matched and its dependency holds over those that passed."""
    by_id = {question.id: question for question in questions}
    outcomes: dict[str, QuestionResult] = {}
    passed: set[str] = set()
    for id in depths(questions):
        if failed := obstacles(by_id[id].expression, passed):
            causes = frozenset().union(*(outcomes[parent].causes for parent in failed))
            outcomes[id] = QuestionResult("blocked", causes)
        elif id in matched:
            outcomes[id] = QuestionResult("passed")
            passed.add(id)
        else:
            outcomes[id] = QuestionResult("missed", frozenset({id}))
    return {id: outcomes[id] for id in by_id}


def scored(
    questions: Sequence[Question], answers: Mapping[str, Answer], ratings: Mapping[str, Rating]
) -> Response:
    """`answers` are by question id and `ratings` by dimension; none may be missing."""
    objective, subjective = objective_half(questions, answers), subjective_half(ratings)
    details = objective.details | subjective.details
    vgif = (details["objective"] + details["subjective"]) / 2
    return Response.of_share(vgif, reason=objective.reason, details=details)


def objective_half(questions: Sequence[Question], answers: Mapping[str, Answer]) -> Response:
    matched = {q.id for q in questions if answers[q.id].answer == q.expected_answer}
    outcomes, depth = propagate(questions, matched), depths(questions)
    passed = sum(outcome.status == "passed" for outcome in outcomes.values())
    objective = passed / len(questions)

    first = next((q for q in questions if outcomes[q.id].status == "missed"), None)
    blocked = [
        id for id, o in outcomes.items() if first and id != first.id and first.id in o.causes
    ]
    reason = f"{passed} of {len(questions)} questions passed."
    if first:
        reason += f" First miss, {first.id}: {first.question} {answers[first.id].reason}".rstrip()
    details = {
        "objective": objective,
        "unpropagated_accuracy": len(matched) / len(questions),
        "first_failure": first.id if first else None,
        "blocked_by_first_failure": blocked,
        "items": [_item(q, depth[q.id], answers[q.id], outcomes[q.id]) for q in questions],
    }
    return Response.of_share(objective, reason=reason, details=details)


def subjective_half(ratings: Mapping[str, Rating]) -> Response:
    rated = {name: ratings[name].score for name in DIMENSIONS}
    points, most = sum(rated.values()), HIGHEST_RATING * len(rated)
    details = {
        "subjective": points / most,
        **rated,
        "ratings": [
            {"question": name, "score": score, "reason": ratings[name].reason}
            for name, score in rated.items()
        ],
    }
    reason = f"The ratings add up to {points} of {most}."
    return Response.of_share(points / most, reason=reason, details=details)


def _item(
    question: Question, depth: int, answer: Answer, outcome: QuestionResult
) -> dict[str, Any]:
    return {
        "id": question.id,
        "question": question.question,
        "type": question.type,
        "depth": depth,
        "parents": question.parents,
        "dependency": question.dependency,
        "answer": answer.answer,
        "status": outcome.status,
        "reason": answer.reason,
    }
