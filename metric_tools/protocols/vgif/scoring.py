"""VGIF-Score: a clip's questions, in one call or in rounds, and then its four ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from metric_tools.contract import Code, NonBlank, Request, Response, Unscored, explain
from metric_tools.judging import material
from metric_tools.judging.judge import Judge
from metric_tools.judging.provider import Clip, Question, Text
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.vgif import entry, rule
from metric_tools.protocols.vgif.rule import Answer, Rating

RUBRICS = Path(__file__).with_name("rubrics")


class _Sample(BaseModel):
    prompt: NonBlank
    questions: entry.Questions
    autorubric: entry.AutoRubric
    question_mode: entry.QuestionMode = "all-at-once"


def vgif(judge: Judge, request: Request) -> Response:
    try:
        sample = _Sample.model_validate(request.sample.model_dump())
    except ValidationError as error:
        raise Unscored(Code.BAD_REQUEST, explain(error)) from None
    if problems := entry.question_problems(sample.questions):
        raise Unscored(Code.BAD_REQUEST, "; ".join(problems))
    clip = replace(material.generated_clip(request.sample), sound=False)
    answers = _answers(judge, clip, sample)
    return rule.scored(sample.questions, answers, _ratings(judge, clip, sample))


def _answers(judge: Judge, clip: Clip, sample: _Sample) -> dict[str, Answer]:
    """The prompt is withheld, so that the judge cannot take a wish for a fact."""
    rules = rubric(RUBRICS, "vgif_questions")
    rounds = entry.rounds(sample.questions, sample.question_mode)
    answers: dict[str, Answer] = {}
    for number, questions in enumerate(rounds, 1):
        if sample.question_mode == "all-at-once":
            notes = [rubric(RUBRICS, "vgif_all_at_once").text]
        else:
            notes = [f"This is round {number} of {len(rounds)}."]
            notes += _earlier_answers(sample.questions, answers)
        instructions = "\n\n".join([rules.text, *notes, _structure(questions)])
        asked = [Question(q.id, q.question, rules.scales["seen"]) for q in questions]
        for verdict in judge.ask([clip], instructions, asked):
            answers[verdict.question.id] = Answer(verdict.answer, verdict.reason)
    return answers


def _structure(questions: Sequence[entry.Question]) -> str:
    lines = [
        f"{q.id}: {q.type}" + (f", builds on {q.dependency}" if q.parents else "")
        for q in questions
    ]
    return "\n".join(["What each question tests:", *lines])


def _earlier_answers(
    questions: Sequence[entry.Question], answers: Mapping[str, Answer]
) -> list[str]:
    lines = [
        f"{q.id}: {q.question} {answers[q.id].answer}. {answers[q.id].reason}"
        for q in questions
        if q.id in answers
    ]
    return ["\n".join([rubric(RUBRICS, "vgif_rounds").text, *lines])] if lines else []


def _ratings(judge: Judge, clip: Clip, sample: _Sample) -> dict[str, Rating]:
    demands = "\n".join(f"- {question.question}" for question in sample.questions)
    shown = [Text(f"The prompt:\n{sample.prompt}"), Text(f"Its demands, as questions:\n{demands}")]
    asked = [
        Question(name, _rating_question(dimension), dimension.score_anchors)
        for name, dimension in sample.autorubric.dimensions.items()
    ]
    verdicts = judge.ask([clip, *shown], rubric(RUBRICS, "vgif_ratings").text, asked)
    return {v.question.id: Rating(int(v.answer), v.reason) for v in verdicts}


def _rating_question(dimension: entry.Dimension) -> str:
    lines = [dimension.dimension_goal, dimension.vlm_scoring_prompt]
    lines += [f"Criterion: {criterion}" for criterion in dimension.prompt_specific_criteria]
    lines += [f"Look at: {point}" for point in dimension.focus_points]
    return "\n".join(filter(None, lines))
