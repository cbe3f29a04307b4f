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
    encoder, paths = str(options.models["encoder"]), _distinct(request.sample.reference_voices)
    if not paths:
        raise Unscored(Code.NOT_APPLICABLE, "there is no reference voice")
    references = {name: voices.of_reference(path) for name, path in paths.items()}
    for name, reference in references.items():
        source = name if len(references) > 1 else "the reference"
        _require_speech(reference, options.min_speech_sec, source, Code.NOT_APPLICABLE)
    sound = read_sound(request.sample.video_path)
    speech = voices.of(sound)
    _require_speech(speech, options.min_speech_sec, "the clip", Code.OUTPUT_MISSING)

    recordings = (read_sound(path, generated=False) for path in paths.values())
    copies = [copy for recording in recordings for copy in replay.copies(sound, recording)]
    own = voices.of(sound, outside=copies) if copies else speech
    replayed = round(speech.seconds - own.seconds, 3)
    is_replayed = replayed >= rule.MIN_REPLAY_SEC
    remarks = {"flags": ["replayed_reference"], "replayed_sec": replayed} if is_replayed else {}
    leaves_out = is_replayed and encoder != rule.ECAPA  # with ECAPA, the protocol's score stands
    speech = own if leaves_out else speech

    if len(references) > 1:
        least = min(rule.MIN_TURN_SEC, options.min_speech_sec)
        heard = [v for v in voices.apart(sound, speech, len(references)) if v.seconds >= least]
        return _several_voices(references, speech, heard, encoder, remarks)

    [reference] = references.values()
    details = _details(reference, speech) | remarks
    reason = f"{replayed:g} s of the clip's speech replay the reference recording"
    if leaves_out:
        if not own.spans or own.seconds < options.min_speech_sec:
            reason += f"; {own.seconds:g} s are its own, which is too little to compare"
            return Response.scored(LOWEST_SCORE, rule.NO_LIKENESS, reason=reason, details=details)
        reason += ", and are left out"
    cosine = round(float(reference.embedding @ speech.embedding), 6)
    score = rule.score(cosine, encoder)
    return Response.scored(score, cosine, reason=reason if is_replayed else "", details=details)


def _distinct(paths: list[str]) -> dict[str, str]:
    """By the names that the prompt gives them. A recording that is listed twice is one voice."""
    first: dict[str, tuple[str, str]] = {}
    for number, path in enumerate(paths, 1):
        require_file(path)
        first.setdefault(file_digest(path), (f"@Audio{number}", path))
    return dict(first.values())


def _several_voices(
    references: dict[str, Voice],
    speech: Voice,
    heard: list[Voice],
    encoder: str,
    remarks: dict[str, Any],
) -> Response:
    """The mean over the references, each compared with its own among the voices that are heard."""
    cosines = np.array([[r.embedding @ v.embedding for v in heard] for r in references.values()])
    matched = turns.matches(cosines)
    items: list[dict[str, Any]] = []
    for number, (name, reference) in enumerate(references.items()):
        if number in matched:
            voice = heard[matched[number]]
            cosine = round(float(cosines[number, matched[number]]), 6)
            score, reason = rule.score(cosine, encoder), f"{voice.seconds:g} s match it"
        else:
            voice, cosine = Voice([], np.empty(0)), rule.NO_LIKENESS
            score, reason = LOWEST_SCORE, "no speech is its own"
        found = {"question": name, "score": score, "reason": reason, "cosine_similarity": cosine}
        items.append(found | _details(reference, voice))

    score = round(fmean(item["score"] for item in items), 6)
    cosine = round(fmean(item["cosine_similarity"] for item in items), 6)
    reasons = [f"{item['question']}: {item['reason']}" for item in items]
    if replayed := remarks.get("replayed_sec"):
        reasons.append(f"{replayed:g} s of the clip's speech replay a reference recording")
    if len(matched) < len(references):
        remarks = remarks | {"flags": [*remarks.get("flags", []), "missing_voice"]}
    details = remarks | {
        "ref_speech_sec": round(sum(reference.seconds for reference in references.values()), 3),
        "gen_speech_sec": speech.seconds,
        "gen_segments": speech.segments,
        "items": items,
    }
    return Response.scored(score, cosine, reason="; ".join(reasons), details=details)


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
        reason = f"{source} has {voice.seconds:g} s of speech; {seconds:g} s are needed"
        raise Unscored(code, reason)


service = Service(
    "speaker",
    SpeakerOptions,
    load,
    {"voice_timbre_similarity": voice_timbre_similarity},
    max_in_flight=2,
)
