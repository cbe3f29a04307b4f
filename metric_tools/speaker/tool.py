"""Find the speech in the reference and in the clip, embed each, and map their cosine to 1-5."""

from typing import Any

from pydantic import Field

from metric_tools.contract import LOWEST_SCORE, Code, Options, Request, Response, Unscored
from metric_tools.media import read_sound
from metric_tools.models.device import torch_device
from metric_tools.models.weights import model_folder
from metric_tools.serving.serve import Service
from metric_tools.speaker import replay, rule
from metric_tools.speaker.ge2e import GE2E
from metric_tools.speaker.voices import Voice, Voices


class SpeakerOptions(Options):
    min_speech_sec: float = Field(rule.MIN_SPEECH_SEC, ge=0, allow_inf_nan=False)


def load(options: SpeakerOptions) -> Voices:
    name, device = options.models.get("encoder"), torch_device(options.device)
    if name == rule.GE2E:
        return Voices(GE2E(), device, level=True)
    if name == rule.ECAPA:
        from metric_tools.speaker.ecapa import Ecapa  # SpeechBrain takes seconds to import

        return Voices(Ecapa(model_folder("speaker", name)), device, level=False)
    known = " or ".join(rule.THRESHOLDS)
    raise Unscored(Code.CANNOT_START, f"the encoder must be {known}: no other has thresholds")


def voice_timbre_similarity(voices: Voices, request: Request, options: SpeakerOptions) -> Response:
    encoder, path = str(options.models["encoder"]), request.sample.reference_audio_path
    if not path:
        raise Unscored(Code.NOT_APPLICABLE, "there is no reference voice")
    reference = voices.of_reference(path)
    _require_speech(reference, options.min_speech_sec, "the reference", Code.NOT_APPLICABLE)
    sound = read_sound(request.sample.video_path)
    generated = voices.of(sound)
    _require_speech(generated, options.min_speech_sec, "the clip", Code.OUTPUT_MISSING)

    copies = replay.copies(sound, read_sound(path, generated=False))
    own = voices.of(sound, outside=copies) if copies else generated
    replayed = round(generated.seconds - own.seconds, 3)
    if replayed < rule.MIN_REPLAY_SEC:
        return _compared(reference, generated, encoder)

    reason = f"{replayed:g} s of the clip's speech replay the reference recording"
    remarks = {"flags": ["replayed_reference"], "replayed_sec": replayed}
    if encoder == rule.ECAPA:  # the protocol's score stands
        return _compared(reference, generated, encoder, reason, **remarks)
    if own.spans and own.seconds >= options.min_speech_sec:
        return _compared(reference, own, encoder, f"{reason}, and are left out", **remarks)
    details = _details(reference, own, rule.NO_LIKENESS) | remarks
    reason += f"; {own.seconds:g} s are its own, which is too little to compare"
    return Response.scored(LOWEST_SCORE, rule.NO_LIKENESS, reason=reason, details=details)


def _compared(
    reference: Voice, generated: Voice, encoder: str, reason: str = "", **remarks: Any
) -> Response:
    cosine = round(float(reference.embedding @ generated.embedding), 6)
    details = _details(reference, generated, cosine) | remarks
    return Response.scored(rule.score(cosine, encoder), cosine, reason=reason, details=details)


def _details(reference: Voice, generated: Voice, cosine: float) -> dict[str, Any]:
    return {
        "cosine_similarity": cosine,
        "ref_speech_sec": reference.seconds,
        "gen_speech_sec": generated.seconds,
        "ref_segments": reference.segments,
        "gen_segments": generated.segments,
    }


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
