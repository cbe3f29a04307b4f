"""Find the sample's spoken lines, transcribe the clip's speech, and rate and time each line."""

from collections.abc import Hashable
from functools import partial
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from metric_tools.contract import Code, Options, Request, Response, Sample, Unscored
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.by_content import memoised_by_content
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.checklist import SpokenLine
from metric_tools.protocols.multiref.dialogue import named_lines, wanted_lines
from metric_tools.protocols.multiref.timing import NEW_WORDS, TIMED_LINES, SpokenWords, Times
from metric_tools.serving.serve import Service
from metric_tools.storage.memo import memoised
from metric_tools.whisper import findings, rule
from metric_tools.whisper.listening import Hearing, hearing, new_stretches
from metric_tools.whisper.notation import without_directions
from metric_tools.whisper.recogniser import Recogniser
from metric_tools.whisper.words import PLACEHOLDER, Unit, count_errors

CACHED_REFERENCES, CACHED_SOUNDS = 4096, 1024


class Heard(BaseModel):
    """What an error rate reads of an earlier task's details."""

    transcript: str


def load(options: Options) -> Recogniser:
    name = options.required_model("recogniser")
    return Recogniser(name, model_folder("whisper", name), torch_device(options.device))


def timed_lines(recogniser: Recogniser, request: Request, options: Options) -> Response:
    return Response.done(_listen(recogniser, request.sample))


def new_words(recogniser: Recogniser, request: Request, options: Options) -> Response:
    """For the voice of a row that has no line. Any other row is not listened to."""
    sample = request.sample
    if _lines(recogniser, sample) or sample.sound_given:
        return Response.done(SpokenWords(by_speaker={}))
    references = [_reference_text(path, recogniser) for path in sample.reference_voices]
    stretches = _new_stretches(recogniser, _sound(sample.video_path), references)
    return Response.done(SpokenWords(by_speaker={"": stretches}))


def speech_content_accuracy(recogniser: Recogniser, request: Request, options: Options) -> Response:
    heard = request.input(TIMED_LINES, Hearing)
    if heard is None or heard.recogniser != recogniser.name:
        heard = _listen(recogniser, request.sample)
    if not heard.lines:
        raise Unscored(Code.NOT_APPLICABLE, "the row has no words to be spoken")

    score, mean = rule.clip_score([line.level for line in heard.lines])
    details = {
        "items": [
            {"question": line.text, "score": line.level, "reason": findings.about(line, heard)}
            | {"start": line.start, "end": line.end}
            for line in heard.lines
        ],
        "findings": [finding.model_dump() for finding in findings.findings(heard)],
        "flags": ["overlapping_speech"] if heard.overlaps else [],
        "transcript": heard.transcript,
        "languages": heard.languages,
    }
    return Response.scored(score, mean, reason=findings.reason(heard), details=details)


def error_rate(unit: Unit, recogniser: Recogniser, request: Request, options: Options) -> Response:
    lines = " ".join(without_directions(line.text) for line in wanted_lines(request.sample))
    if PLACEHOLDER.search(lines):
        raise Unscored(Code.NOT_APPLICABLE, "a line names a reference, so its words are not known")
    if not recogniser.errors.normalised(lines, "")[0]:
        raise Unscored(Code.NOT_APPLICABLE, "the row has no words to be spoken")

    transcript = _transcript(recogniser, request)
    reference, hypothesis = recogniser.errors.normalised(lines, transcript)
    errors, length = count_errors(reference, hypothesis, unit)
    rate = errors / length
    details = {
        "errors": errors,
        "reference_length": length,
        "clip_error_rate": rate,
        "reference": reference,
        "hypothesis": hypothesis,
        "transcript": transcript,
    }
    heard = f"Whisper wrote: {transcript}" if transcript else "No speech is heard."
    reason = f"The errors come to {errors} in {length} {unit}. {heard}"
    return Response.scored(rule.error_score(rate), rate, reason=reason, details=details)


def _transcript(recogniser: Recogniser, request: Request) -> str:
    for task in ("word_error_rate", "speech_content_accuracy"):
        if heard := request.input(task, Heard):
            return heard.transcript
    return _listen(recogniser, request.sample).transcript


def _lines(recogniser: Recogniser, sample: Sample) -> list[SpokenLine]:
    return [line for line in named_lines(sample) if recogniser.words(line.text)]  # not "Hmm..."


def _listen(recogniser: Recogniser, sample: Sample) -> Hearing:
    lines = _lines(recogniser, sample)
    sound = _sound(sample.video_path) if lines else np.empty(0, np.float32)
    return _hearing(recogniser, sound, lines)


def _by_sound(recogniser: Recogniser, sound: NDArray[np.float32], texts: object) -> Hashable:
    """A sound is recognised once for all its tasks, and whatever picture it comes with."""
    return recogniser, sha256(sound.tobytes()).digest(), repr(texts)


@memoised(CACHED_SOUNDS, key=_by_sound)
def _hearing(
    recogniser: Recogniser, sound: NDArray[np.float32], lines: list[SpokenLine]
) -> Hearing:
    expected = " ".join(without_directions(line.text) for line in lines)
    with INFERENCE:
        heard = recogniser.transcribe(sound, expected) if len(sound) else []
        return hearing(recogniser, lines, heard, len(sound) / SAMPLE_RATE)


@memoised(CACHED_SOUNDS, key=_by_sound)
def _new_stretches(
    recogniser: Recogniser, sound: NDArray[np.float32], references: list[str]
) -> list[Times]:
    with INFERENCE:
        heard = recogniser.transcribe(sound) if len(sound) else []
        return new_stretches(recogniser, heard, references)


def _sound(path: str) -> NDArray[np.float32]:
    try:
        return read_sound(path)
    except Unscored as unscored:
        if unscored.code == Code.OUTPUT_MISSING:  # with nothing to hear, the line went unsaid
            return np.empty(0, np.float32)
        raise


@partial(memoised_by_content, CACHED_REFERENCES)
def _reference_text(path: str, recogniser: Recogniser) -> str:
    sound = read_sound(path, generated=False)
    with INFERENCE:
        return " ".join(said.text for said in recogniser.transcribe(sound))


service = Service(
    name="whisper",
    options=Options,
    load=load,
    tasks={
        "speech_content_accuracy": speech_content_accuracy,
        "word_error_rate": partial(error_rate, "words"),
        "character_error_rate": partial(error_rate, "characters"),
        TIMED_LINES: timed_lines,
        NEW_WORDS: new_words,
    },
    max_in_flight=2,
)
