"""Find the sample's spoken lines, transcribe the clip's speech, and rate each line against it."""

from functools import partial

from pydantic import BaseModel

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.media import read_sound
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.dialogue import wanted_lines
from metric_tools.serving.serve import Service
from metric_tools.whisper import rule
from metric_tools.whisper.notation import without_directions
from metric_tools.whisper.recogniser import Recogniser, Utterance
from metric_tools.whisper.words import PLACEHOLDER, Unit, count_errors, spare_syllables


class Heard(BaseModel):
    """What an error rate reads of an earlier task's details."""

    transcript: str


def load(options: Options) -> Recogniser:
    name = options.required_model("recogniser")
    return Recogniser(model_folder("whisper", name), torch_device(options.device))


def speech_content_accuracy(recogniser: Recogniser, request: Request, options: Options) -> Response:
    wanted = [line.text for line in wanted_lines(request.sample)]
    lines = [text for text in wanted if recogniser.words(text)]  # "Hmm..." has none
    if not lines:
        raise Unscored(Code.NOT_APPLICABLE, "the row has no words to be spoken")

    utterances = _speech(recogniser, request.sample.video_path)
    heard = [word for utterance in utterances for word in recogniser.words(utterance.text)]
    spare = sum(map(spare_syllables, lines))
    ratings = rule.rate_lines([recogniser.words(text) for text in lines], heard, spare)

    score, mean = rule.clip_score([rating.level for rating in ratings])
    transcript = " ".join(utterance.text for utterance in utterances)
    details = {
        "items": [
            {"question": text, "score": rating.level, "reason": rating.reason}
            for text, rating in zip(lines, ratings, strict=True)
        ],
        "transcript": transcript,
        "languages": list(dict.fromkeys(utterance.language for utterance in utterances)),
    }
    reason = f"heard: {transcript}" if transcript else "no speech was heard"
    return Response.scored(score, mean, reason=reason, details=details)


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
    heard = f"heard: {transcript}" if transcript else "no speech was heard"
    reason = f"errors: {errors} in {length} {unit}; {heard}"
    return Response.scored(rule.error_score(rate), rate, reason=reason, details=details)


def _transcript(recogniser: Recogniser, request: Request) -> str:
    for task in ("word_error_rate", "speech_content_accuracy"):
        if heard := request.input(task, Heard):
            return heard.transcript
    return " ".join(said.text for said in _speech(recogniser, request.sample.video_path))


def _speech(recogniser: Recogniser, path: str) -> list[Utterance]:
    try:
        samples = read_sound(path)
    except Unscored as unscored:
        if unscored.code == Code.OUTPUT_MISSING:  # with nothing to hear, the line went unsaid
            return []
        raise
    with INFERENCE:
        return recogniser.transcribe(samples)


service = Service(
    name="whisper",
    options=Options,
    load=load,
    tasks={
        "speech_content_accuracy": speech_content_accuracy,
        "word_error_rate": partial(error_rate, "words"),
        "character_error_rate": partial(error_rate, "characters"),
    },
    max_in_flight=2,
)
