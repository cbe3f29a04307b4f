"""Find the speech in the reference and in the clip, embed each, and map their cosine to 1-5."""

from pydantic import Field

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.models.device import torch_device
from metric_tools.models.weights import model_folder
from metric_tools.serving.serve import Service
from metric_tools.speaker import rule
from metric_tools.speaker.ge2e import GE2E
from metric_tools.speaker.voices import Voice, Voices


class SpeakerOptions(Options):
    min_speech_sec: float = Field(rule.MIN_SPEECH_SEC, ge=0, allow_inf_nan=False)


def load(options: SpeakerOptions) -> Voices:
    name, device = options.models.get("encoder"), torch_device(options.device)
    if name == rule.GE2E:
        return Voices(GE2E(), device)
    if name == rule.ECAPA:
        from metric_tools.speaker.ecapa import Ecapa  # SpeechBrain takes seconds to import

        return Voices(Ecapa(model_folder("speaker", name)), device)
    known = " or ".join(rule.THRESHOLDS)
    raise Unscored(Code.CANNOT_START, f"the encoder must be {known}: no other has thresholds")


def voice_timbre_similarity(voices: Voices, request: Request, options: SpeakerOptions) -> Response:
    if not request.sample.reference_audio_path:
        raise Unscored(Code.NOT_APPLICABLE, "there is no reference voice")
    reference = voices.of_reference(request.sample.reference_audio_path)
    _require_speech(reference, options.min_speech_sec, "the reference", Code.NOT_APPLICABLE)
    generated = voices.of_clip(request.sample.video_path)
    _require_speech(generated, options.min_speech_sec, "the clip", Code.OUTPUT_MISSING)

    cosine = round(float(reference.embedding @ generated.embedding), 6)
    details = {
        "cosine_similarity": cosine,
        "ref_speech_sec": reference.seconds,
        "gen_speech_sec": generated.seconds,
        "ref_segments": reference.segments,
        "gen_segments": generated.segments,
    }
    return Response.scored(
        rule.level(cosine, str(options.models["encoder"])), cosine, details=details
    )


def _require_speech(voice: Voice, seconds: float, source: str, code: Code) -> None:
    if not voice.spans:
        raise Unscored(code, f"{source} has no speech")
    if voice.seconds < seconds:
        raise Unscored(
            code, f"{source} has {voice.seconds:g} s of speech; {seconds:g} s are needed"
        )


service = Service(
    "speaker",
    SpeakerOptions,
    load,
    {"voice_timbre_similarity": voice_timbre_similarity},
    max_in_flight=2,
)
