"""Find the sample's spoken lines, transcribe the clip's speech, and rate each line against it."""

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.media import read_sound
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.dialogue import wanted_lines
from metric_tools.serving.serve import Service
from metric_tools.whisper import rule
from metric_tools.whisper.recogniser import Recogniser, Utterance
from metric_tools.whisper.words import spare_syllables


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
    "whisper", Options, load, {"speech_content_accuracy": speech_content_accuracy}, max_in_flight=2
)
