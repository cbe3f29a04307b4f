"""The four instruction metrics. Each rates one list of the prompt's checklist."""

import re
from collections.abc import Sequence
from typing import get_args

from metric_tools.contract import Code, Request, Response, Unscored
from metric_tools.judging.judge import AnsweredQuestion, Judge
from metric_tools.judging.material import generated_clip, heard_clip
from metric_tools.judging.provider import Question
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.multiref import material, rule
from metric_tools.protocols.multiref.checklist import Category, Checklist, SpokenLine
from metric_tools.protocols.multiref.dialogue import stated_lines
from metric_tools.protocols.multiref.items import item, scored

_LANGUAGES = {"en": " in English", "zh": " in Chinese", "unknown": ""}
_ABSENCE = re.compile(
    r"\b(?:no|not|without|silen\w+|quiet|mute\w*|absen\w+|free)\b|n't\b|[无没静]", re.IGNORECASE
)


def visual_task_following(judge: Judge, request: Request) -> Response:
    visual, wanted = rubric("visual_task_following"), _checklist(request).visual
    _require(wanted, "the checklist asks for nothing visual")
    shown = [generated_clip(request.sample), *material.references(request.sample)]
    questions = [
        Question(f"visual_{n}", demand.question, visual.scales["evidence"])
        for n, demand in enumerate(wanted, 1)
    ]
    verdicts = judge.ask(shown, visual.text, questions)
    items = [item(v, category=demand.category) for v, demand in zip(verdicts, wanted, strict=True)]
    points = {c: [i["score"] for i in items if i["category"] == c] for c in get_args(Category)}
    columns = {c.lower().replace(" ", "_"): rule.mean(scores) for c, scores in points.items()}
    return scored(rule.visual_following(points), items, **columns)


def audio_task_following(judge: Judge, request: Request) -> Response:
    audio, wanted = rubric("audio_task_following"), _checklist(request).audio
    _require(wanted, "the checklist asks for no music, ambience or effect")
    clip = heard_clip(request.sample)
    questions = [Question(f"audio_{n}", q, audio.scales["sound"]) for n, q in enumerate(wanted, 1)]
    if clip.sound:
        return _floored(judge.ask([clip], audio.text, questions))
    # A missing track decides every item, unless it may be silence that the item asks for.
    undecided = [q for q in questions if _ABSENCE.search(q.text)]
    shown = [clip, *material.silence_of(clip)]
    asked = {v.question.id: v for v in judge.ask(shown, audio.text, undecided)}
    return _floored([asked.get(q.id) or _unheard(q) for q in questions])


def temporal_order_following(judge: Judge, request: Request) -> Response:
    temporal, wanted = rubric("temporal_order_following"), _checklist(request).temporal
    _require(wanted, "the checklist asks for no order of shots or events")
    named = set(re.findall(r"@(?:Image|Video)\d+", " ".join(d.question for d in wanted)))
    shown = [generated_clip(request.sample), *material.references(request.sample, named)]
    questions = [
        Question(f"temporal_{n}", demand.question, temporal.scales[demand.kind])
        for n, demand in enumerate(wanted, 1)
    ]
    verdicts = judge.ask(shown, temporal.text, questions)
    items = [item(v, category=demand.kind) for v, demand in zip(verdicts, wanted, strict=True)]
    return scored(rule.floored_mean(i["score"] for i in items), items)


def speech_content_accuracy(judge: Judge, request: Request) -> Response:
    speech, stated = rubric("speech_content_accuracy"), stated_lines(request.sample)
    wanted = _checklist(request).speech if stated is None else stated
    _require(wanted, f"the {'checklist' if stated is None else 'row'} has no spoken line")
    clip = heard_clip(request.sample)
    questions = [
        Question(f"line_{n}", _line_question(line), speech.scales["line"])
        for n, line in enumerate(wanted, 1)
    ]
    if not clip.sound:
        return _floored([_unheard(question) for question in questions])
    shown = [clip, *material.references(request.sample), *material.prompts(request.sample)]
    return _floored(judge.ask(shown, speech.text, questions))


def _checklist(request: Request) -> Checklist:
    return Checklist.model_validate(request.inputs["checklist"])


def _require(wanted: Sequence[object], reason: str) -> None:
    if not wanted:
        raise Unscored(Code.NOT_APPLICABLE, reason)


def _line_question(line: SpokenLine) -> str:
    return f'How exactly is the line "{line.text}" spoken{_LANGUAGES[line.language]}?'


def _unheard(question: Question) -> AnsweredQuestion:
    return AnsweredQuestion(question, "1", material.SILENT, doubtful=False)


def _floored(verdicts: Sequence[AnsweredQuestion]) -> Response:
    items = [item(verdict) for verdict in verdicts]
    return scored(rule.floored_mean(i["score"] for i in items), items)
