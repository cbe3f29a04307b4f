"""VGIF-Score: a clip's questions, in one call or in rounds, and then its four ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel

from metric_tools.contract import Code, NonBlank, Request, Response, Unscored, validated
from metric_tools.judging import material
from metric_tools.judging.judge import Judge
from metric_tools.judging.provider import Clip, Question, Text
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.vgif import entry, rule
from metric_tools.protocols.vgif.rule import Answer, Rating


class _Asked(BaseModel):
    questions: entry.Questions
    question_mode: entry.QuestionMode = "all-at-once"


class _Rated(BaseModel):
    prompt: NonBlank
    autorubric: entry.AutoRubric
    demands: list[str] = []  # the questions' words, where the questions are not asked


class _Sample(BaseModel):
    only: entry.Half | None = None


def vgif(judge: Judge, request: Request) -> Response:
    """A half makes the very calls that it makes in the whole, so each reuses the other's."""
    fields = request.sample.model_dump()
    only = validated(_Sample, fields).only
    asked = None if only == "rubric" else validated(_Asked, fields)
    rated = None if only == "questions" else validated(_Rated, fields)
    if asked and (problems := entry.question_problems(asked.questions)):
        raise Unscored(Code.BAD_REQUEST, "; ".join(problems))
    clip = replace(material.generated_clip(request.sample), sound=False)
    if asked is None:
        assert rated is not None
        return rule.subjective_half(_ratings(judge, clip, rated, rated.demands))
    answers = _answers(judge, clip, asked)
    if rated is None:
        return rule.objective_half(asked.questions, answers)
    demands = [question.question for question in asked.questions]
    return rule.scored(asked.questions, answers, _ratings(judge, clip, rated, demands))


def _answers(judge: Judge, clip: Clip, sample: _Asked) -> dict[str, Answer]:
    """The prompt is withheld, so that the judge cannot take a wish for a fact."""
    rules = rubric("vgif_questions")
    rounds = entry.rounds(sample.questions, sample.question_mode)
    answers: dict[str, Answer] = {}
    for number, questions in enumerate(rounds, 1):
        if sample.question_mode == "all-at-once":
            notes = [rubric("vgif_all_at_once").text]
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
    return ["\n".join([rubric("vgif_rounds").text, *lines])] if lines else []


def _ratings(judge: Judge, clip: Clip, sample: _Rated, demands: list[str]) -> dict[str, Rating]:
    shown = [Text(f"The prompt:\n{sample.prompt}")]
    if listed := "\n".join(f"- {demand}" for demand in demands):
        shown.append(Text(f"Its demands, as questions:\n{listed}"))
    asked = [
        Question(name, _rating_question(dimension), dimension.score_anchors)
        for name, dimension in sample.autorubric.dimensions.items()
    ]
    verdicts = judge.ask([clip, *shown], rubric("vgif_ratings").text, asked)
    return {v.question.id: Rating(int(v.answer), v.reason) for v in verdicts}


def _rating_question(dimension: entry.Dimension) -> str:
    lines = [dimension.dimension_goal, dimension.vlm_scoring_prompt]
    lines += [f"Criterion: {criterion}" for criterion in dimension.prompt_specific_criteria]
    lines += [f"Look at: {point}" for point in dimension.focus_points]
    return "\n".join(filter(None, lines))
