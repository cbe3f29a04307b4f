"""Tasks on how the sound fits the picture."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from metric_tools.contract import Code, Request, Response, Sample, Unscored
from metric_tools.judging.judge import AnsweredQuestion, Judge
from metric_tools.judging.material import heard_clip
from metric_tools.judging.provider import Clip, Question, Text
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.multiref import material, rule
from metric_tools.protocols.multiref.checklist import SpokenLine
from metric_tools.protocols.multiref.dialogue import wanted_lines
from metric_tools.protocols.multiref.items import Item, item, scored, unrated
from metric_tools.protocols.multiref.roles import placeholders

EVENTS = "visual_event_sound_alignment"


class _Rating(BaseModel):
    reason: str
    answer: str
    doubtful: bool

    @field_validator("answer", mode="before")
    @classmethod
    def _as_text(cls, answer: object) -> str:
        return str(answer).upper()


class _Fit(_Rating):
    answer: Literal["5", "4", "3", "2", "1"]


class _Timing(_Rating):
    answer: Literal["5", "4", "3", "2", "1", "N/A"]


class _Sound(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    sound: str = Field(min_length=1, description="What is heard, and when")
    visible_cause: str
    fit: _Fit
    timing: _Timing


class _Sounds(BaseModel):
    sounds: list[_Sound]


class _AskedSound(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    sound: str = Field(min_length=1, description="What the prompt asks to be heard")
    visible_cause: str
    reason: str
    answer: Literal["HEARD", "NOT_SHOWN", "OMITTED"]


class _AskedSounds(BaseModel):
    asked: list[_AskedSound]


class StableFace(BaseModel):
    keep: bool
    score: int | None  # None: there is no speech, or no speaker to be seen
    reason: str


def visual_event_sound_alignment(judge: Judge, request: Request) -> Response:
    """One call lists the sounds and rates them, as the protocol does. A second looks for those
    that are missing, or leaving a sound out would beat getting it wrong."""
    sample, clip = request.sample, heard_clip(request.sample)
    heard = _heard_sounds(judge, clip) if clip.sound else []
    items = [*heard, *_missing_sounds(judge, clip, sample)]
    if not items:
        code = Code.NOT_APPLICABLE if sample.has_sound is False else Code.OUTPUT_MISSING
        cause = "the judge heard no sound but speech or music" if clip.sound else material.SILENT
        return unrated(code, cause, [])
    fits, timings = _by_axis(items)
    protocols = rule.event_sound(*_by_axis(heard))
    return scored(
        rule.event_sound(fits, timings),
        items,
        sound_consistency=rule.mean(fits),
        temporal_alignment=rule.mean(timings),
        protocol_score=protocols and protocols.score,
    )


def _heard_sounds(judge: Judge, clip: Clip) -> list[Item]:
    events = rubric(EVENTS)
    scales = [
        f"{axis}:\n" + "\n".join(f"  {answer} = {meaning}" for answer, meaning in scale.items())
        for axis, scale in events.scales.items()
    ]
    task = "\n\n".join([events.text, rubric("heard_sounds").text, *scales])
    verdicts = [
        AnsweredQuestion(question, rating.answer, rating.reason, rating.doubtful)
        for n, heard in enumerate(judge.write([clip], task, _Sounds).sounds, 1)
        for question, rating in zip(_axes(heard, str(n)), (heard.fit, heard.timing), strict=True)
    ]
    return [_on_its_axis(verdict) for verdict in judge.audit([clip], events.text, verdicts)]


def _missing_sounds(judge: Judge, clip: Clip, sample: Sample) -> list[Item]:
    if sample.has_sound is False or not sample.prompt.strip():
        return []
    shown = [clip, *material.silence_of(clip), *material.prompts(sample)]
    asked = judge.write(shown, rubric("asked_sounds").text, _AskedSounds).asked
    seen = (event for event in asked if event.answer != "NOT_SHOWN")
    missing = [event for event in seen if event.answer == "OMITTED" or not clip.sound]
    return [
        _on_its_axis(AnsweredQuestion(question, "OMITTED", event.reason, doubtful=False))
        for n, event in enumerate(missing, 1)
        for question in _axes(event, f"missing{n}")
    ]


def _axes(event: _Sound | _AskedSound, suffix: str) -> list[Question]:
    """Its fit, and then its timing."""
    named = {"sound": event.sound, "cause": event.visible_cause}
    return [
        Question(f"{axis.id}_{suffix}", axis.text.format(**named), axis.choices)
        for axis in rubric(EVENTS).questions()
    ]


def _on_its_axis(verdict: AnsweredQuestion) -> Item:
    return item(verdict, category=verdict.question.id.rpartition("_")[0])


def _by_axis(items: Sequence[Item]) -> list[list[int | None]]:
    axes = rubric(EVENTS).items
    return [[i["score"] for i in items if i["category"] == axis] for axis in axes]


def source_correctness(judge: Judge, request: Request) -> Response:
    """The protocol leaves out a line that it cannot rate. A second call asks why it could not,
    or leaving a line out would beat giving it to the wrong speaker."""
    sample, source = request.sample, rubric("source_correctness")
    lines = wanted_lines(sample)
    if not lines:
        raise Unscored(Code.NOT_APPLICABLE, "the row has no spoken line")
    clip = heard_clip(sample)
    names = placeholders(sample)
    speakers = [_speaker(line, names) for line in lines]
    # Where the rule cannot tell whose line it is, the judge needs every reference to find out.
    references = material.references(sample, speakers if set(speakers) <= set(names) else None)
    questions = [
        Question(
            f"speech_{n}",
            f'Is the line "{line.text}" spoken by {speaker or "its speaker in the prompt"}?',
            source.scales["speaker"],
        )
        for n, (line, speaker) in enumerate(zip(lines, speakers, strict=True), 1)
    ]
    if clip.sound:
        verdicts = judge.ask([clip, *references, *material.prompts(sample)], source.text, questions)
    else:
        verdicts = [AnsweredQuestion(q, "N/A", material.SILENT, doubtful=False) for q in questions]
    unrated_lines = {
        v.question.id: line.text
        for v, line in zip(verdicts, lines, strict=True)
        if v.answer == "N/A"
    }
    why = _why_unspoken(judge, clip, sample, unrated_lines)
    items = [item(why.get(v.question.id, v), question=v.question.text) for v in verdicts]
    total = rule.plain_mean(i["score"] for i in items)
    if total:
        protocols = rule.mean(rule.points(v.answer) for v in verdicts)
        return scored(total, items, protocol_score=protocols)
    if all(verdict.answer == "NARRATION" for verdict in why.values()):
        return unrated(Code.NOT_APPLICABLE, "the prompt gives no line to someone on screen", items)
    return unrated(Code.OUTPUT_MISSING, "no line is spoken by someone on screen", items)


def _speaker(line: SpokenLine, references: Iterable[str]) -> str:
    """A reference of the row, or the user's own words for someone, such as "the baker"."""
    name = line.speaker.replace(" ", "").casefold().removeprefix("@")
    for reference in references:
        if reference.casefold() == f"@{name}":
            return reference
    return "" if line.speaker.startswith("@") or name == "unknown" else line.speaker


def _why_unspoken(
    judge: Judge, clip: Clip, sample: Sample, lines: Mapping[str, str]
) -> dict[str, AnsweredQuestion]:
    """By question id. A silent clip is not shown, so all such clips of a prompt share one call."""
    unspoken = rubric("unspoken_lines")
    choices = {a: m for a, m in unspoken.scales["why"].items() if clip.sound or a != "UNCLEAR"}
    shown = [*([clip] if clip.sound else material.silence_of(clip)), *material.prompts(sample)]
    questions = [
        Question(f"why_{id}", f'Why is the line "{text}" not seen to be spoken?', choices)
        for id, text in lines.items()
    ]
    return dict(zip(lines, judge.ask(shown, unspoken.text, questions), strict=True))


def stable_speaking_frontal_face(judge: Judge, request: Request) -> Response:
    sample, face = request.sample, rubric("stable_speaking_frontal_face")
    clip = heard_clip(sample)
    if not clip.sound:
        raise Unscored(Code.OUTPUT_MISSING, material.SILENT)
    shown = [clip, *material.prompts(sample)]
    if lines := wanted_lines(sample):
        shown.append(Text("The quoted lines:\n" + "\n".join(line.text for line in lines)))
    rating, stable = verdicts = judge.ask(shown, face.text, face.questions())
    score = rule.points(rating.answer)
    floor = float(request.options.get("min_face_score") or rule.STABLE_FACE_FLOOR)
    keep = rule.keeps_for_lip_sync(score, stable=stable.answer == "YES", floor=floor)
    reason = stable.reason if stable.answer == "NO" else rating.reason
    output = StableFace(keep=keep, score=score, reason=reason)
    details = {"items": [item(v) for v in verdicts]}
    return Response.done(output, reason=output.reason, details=details)
