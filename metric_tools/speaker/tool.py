"""Find the speech in the reference and in the clip, embed each, and map their cosine to 1-5."""

from statistics import fmean
from typing import Any

import numpy as np
from pydantic import Field

from metric_tools.contract import LOWEST_SCORE, Code, Options, Request, Response, Unscored
from metric_tools.media import read_sound
from metric_tools.media.container import require_file
from metric_tools.models.device import torch_device
from metric_tools.models.weights import model_folder
from metric_tools.serving.serve import Service
from metric_tools.speaker import replay, rule, turns
from metric_tools.speaker.encoders import GE2E, Ecapa
from metric_tools.speaker.voices import Voice, Voices
from metric_tools.storage.store import file_digest


class SpeakerOptions(Options):
    min_speech_sec: float = Field(rule.MIN_SPEECH_SEC, ge=0, allow_inf_nan=False)


def load(options: SpeakerOptions) -> Voices:
    name = options.models.get("encoder")
    if name == rule.GE2E:
        return Voices(GE2E(), torch_device(options.device), level=True)
    if name == rule.ECAPA:
        ecapa = Ecapa(model_folder("speaker", name))  # first, since its imports turn TF32 on
        return Voices(ecapa, torch_device(options.device), level=False)
    known = " or ".join(rule.THRESHOLDS)
    raise Unscored(Code.CANNOT_START, f"the encoder must be {known}: no other has thresholds")


def voice_timbre_similarity(voices: Voices, request: Request, options: SpeakerOptions) -> Response:
    encoder, paths = str(options.models["encoder"]), request.sample.reference_voices
    if not paths:
        raise Unscored(Code.NOT_APPLICABLE, "there is no reference voice")
    if len(named := _distinct(paths)) > 1:
        return _several_voices(voices, request.sample.video_path, named, options)
    path = paths[0]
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
    details = _details(reference, own) | remarks
    reason += f"; {own.seconds:g} s are its own, which is too little to compare"
    return Response.scored(LOWEST_SCORE, rule.NO_LIKENESS, reason=reason, details=details)


def _distinct(paths: list[str]) -> dict[str, str]:
    """By the names that the prompt gives them. A recording that is listed twice is one voice."""
    first: dict[str, tuple[str, str]] = {}
    for number, path in enumerate(paths, 1):
        require_file(path)
        first.setdefault(file_digest(path), (f"@Audio{number}", path))
    return dict(first.values())


def _several_voices(
    voices: Voices, clip: str, paths: dict[str, str], options: SpeakerOptions
) -> Response:
    """The mean over the references, each compared with its own share of the speech."""
    encoder = str(options.models["encoder"])
    references = {name: voices.of_reference(path) for name, path in paths.items()}
    for name, reference in references.items():
        _require_speech(reference, options.min_speech_sec, name, Code.NOT_APPLICABLE)
    sound = read_sound(clip)
    speech = voices.of(sound)
    _require_speech(speech, options.min_speech_sec, "the clip", Code.OUTPUT_MISSING)

    recordings = (read_sound(path, generated=False) for path in paths.values())
    copies = [copy for recording in recordings for copy in replay.copies(sound, recording)]
    own = voices.of(sound, outside=copies) if copies else speech
    replayed = round(speech.seconds - own.seconds, 3)
    details: dict[str, Any] = {}
    if replayed >= rule.MIN_REPLAY_SEC:
        details = {"flags": ["replayed_reference"], "replayed_sec": replayed}
        speech = speech if encoder == rule.ECAPA else own

    least = min(rule.MIN_TURN_SEC, options.min_speech_sec)
    heard = [v for v in voices.apart(sound, speech, len(references)) if v.seconds >= least]
    cosines = np.array([[r.embedding @ v.embedding for v in heard] for r in references.values()])
    matched, items = turns.matches(cosines), []
    for number, (name, reference) in enumerate(references.items()):
        if number in matched:
            voice = heard[matched[number]]
            cosine = round(float(cosines[number, matched[number]]), 6)
            found = {
                "score": rule.score(cosine, encoder),
                "reason": f"{voice.seconds:g} s match it",
            }
        else:
            voice, cosine = Voice([], np.empty(0)), rule.NO_LIKENESS
            found = {"score": LOWEST_SCORE, "reason": "no speech is its own"}
        found["cosine_similarity"] = cosine
        items.append({"question": name, **found, **_details(reference, voice)})

    score, cosine = (
        round(fmean(i[key] for i in items), 6) for key in ("score", "cosine_similarity")
    )
    reasons = [f"{item['question']}: {item['reason']}" for item in items]
    if details:
        reasons.append(f"{replayed:g} s of the clip's speech replay a reference recording")
    if len(matched) < len(references):
        details["flags"] = [*details.get("flags", []), "missing_voice"]
    details |= {
        "ref_speech_sec": round(sum(reference.seconds for reference in references.values()), 3),
        "gen_speech_sec": speech.seconds,
        "gen_segments": speech.segments,
        "items": items,
    }
    return Response.scored(score, cosine, reason="; ".join(reasons), details=details)


def _compared(
    reference: Voice, generated: Voice, encoder: str, reason: str = "", **remarks: Any
) -> Response:
    cosine = round(float(reference.embedding @ generated.embedding), 6)
    details = _details(reference, generated) | remarks
    return Response.scored(rule.score(cosine, encoder), cosine, reason=reason, details=details)


def _details(reference: Voice, generated: Voice) -> dict[str, Any]:
    return {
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
