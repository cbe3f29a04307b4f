"""Tasks on how the sound fits the picture."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from metric_tools.contract import Code, Request, Response, Sample, Unscored
from metric_tools.judging.judge import Judge, Verdict
from metric_tools.judging.material import generated_clip
from metric_tools.judging.provider import Clip, Question, Text
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.multiref import material, rule
from metric_tools.protocols.multiref.dialogue import spoken_lines
from metric_tools.protocols.multiref.items import item, scored, unrated
from metric_tools.protocols.multiref.material import RUBRICS
from metric_tools.protocols.multiref.roles import placeholders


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


class StableFace(BaseModel):
    keep: bool
    score: int | None  # None: there is no speech, or no speaker to be seen
    reason: str


def visual_event_sound_alignment(judge: Judge, request: Request) -> Response:
    """One call lists the sounds and rates them."""
    events, shown = (
        rubric(RUBRICS, "visual_event_sound_alignment"),
        [_sounding_clip(request.sample)],
    )
    scales = [
        f"{axis}:\n" + "\n".join(f"  {answer} = {meaning}" for answer, meaning in scale.items())
        for axis, scale in events.scales.items()
    ]
    task = "\n\n".join([events.text, rubric(RUBRICS, "heard_sounds").text, *scales])
    verdicts = []
    for n, heard in enumerate(judge.write(shown, task, _Sounds).sounds, 1):
        for axis, rating in zip(events.questions(), (heard.fit, heard.timing), strict=True):
            text = axis.text.format(sound=heard.sound, cause=heard.visible_cause)
            question = Question(f"{axis.id}_{n}", text, axis.choices)
            verdicts.append(Verdict(question, rating.answer, rating.reason, rating.doubtful))
    if not verdicts:
        return unrated(Code.OUTPUT_MISSING, "the judge heard no sound but speech or music", [])
    verdicts = judge.audit(shown, events.text, verdicts)

    items = [item(v, category=v.question.id.rpartition("_")[0]) for v in verdicts]
    fits, timings = ([i["score"] for i in items if i["category"] == axis] for axis in events.items)
    return scored(
        rule.event_sound(fits, timings),
        items,
        sound_consistency=rule.mean(fits),
        temporal_alignment=rule.mean(timings),
    )


def source_correctness(judge: Judge, request: Request) -> Response:
    sample, source = request.sample, rubric(RUBRICS, "source_correctness")
    lines = spoken_lines(sample.prompt)
    if not lines:
        raise Unscored(Code.NOT_APPLICABLE, "the prompt quotes no spoken line")
    clip = _sounding_clip(sample)
    names = {name.casefold(): name for name in placeholders(sample)}
    speakers = [names.get(line.speaker.replace(" ", "").casefold(), "") for line in lines]
    # Where the rule cannot tell whose line it is, the judge needs every reference to find out.
    references = material.references(sample, only=speakers if all(speakers) else None)
    questions = [
        Question(
            f"speech_{n}",
            f'Is the line "{line.text}" spoken by {speaker or "its speaker in the prompt"}?',
            source.scales["speaker"],
        )
        for n, (line, speaker) in enumerate(zip(lines, speakers, strict=True), 1)
    ]
    verdicts = judge.ask([clip, *references, *material.prompts(sample)], source.text, questions)
    items = [item(v) for v in verdicts]
    total = rule.plain_mean(i["score"] for i in items)
    if total is None:
        return unrated(Code.OUTPUT_MISSING, "no line is spoken by someone on screen", items)
    return scored(total, items)


def stable_speaking_frontal_face(judge: Judge, request: Request) -> Response:
    sample, face = request.sample, rubric(RUBRICS, "stable_speaking_frontal_face")
    shown = [_sounding_clip(sample), *material.prompts(sample)]
    if lines := spoken_lines(sample.prompt):
        shown.append(Text("The quoted lines:\n" + "\n".join(line.text for line in lines)))
    rating, stable = verdicts = judge.ask(shown, face.text, face.questions())
    score = rule.points(rating.answer)
    floor = float(request.options.get("min_face_score", rule.STABLE_FACE_FLOOR))
    keep = rule.keeps_for_lip_sync(score, stable=stable.answer == "YES", floor=floor)
    reason = stable.reason if stable.answer == "NO" else rating.reason
    output = StableFace(keep=keep, score=score, reason=reason)
    details = {"items": [item(v) for v in verdicts]}
    return Response.done(output, reason=output.reason, details=details)


def _sounding_clip(sample: Sample) -> Clip:
    clip = generated_clip(sample)
    if not clip.sound:
        raise Unscored(Code.OUTPUT_MISSING, "the clip has no sound track")
    return clip
