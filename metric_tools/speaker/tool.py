"""Take the speech that says what was asked, embed it and the reference, and map their cosine."""

from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.container import require_file
from metric_tools.media.loudness import is_audible
from metric_tools.media.timeline import read_timeline
from metric_tools.models.device import torch_device
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref import copies
from metric_tools.protocols.multiref.timing import (
    NEW_WORDS,
    TIMED_LINES,
    SpokenWords,
    Times,
    length,
    merged,
    within,
    without,
)
from metric_tools.serving.serve import Service
from metric_tools.speaker import findings, given_track, rule
from metric_tools.speaker.encoders import GE2E, Ecapa
from metric_tools.speaker.matching import matched
from metric_tools.speaker.pace import Lines
from metric_tools.speaker.voices import Reference, Voice, Voices
from metric_tools.storage.store import file_digest


class SpeakerOptions(Options):
    # The original's minimum, which only its own figure, `protocol_score`, heeds.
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
    sample, encoder = request.sample, str(options.models["encoder"])
    paths = _distinct(sample.reference_voices)
    if not paths:
        raise Unscored(Code.NOT_APPLICABLE, "there is no reference voice")
    if sample.sound_given:
        return _given_sound(voices, request, paths, options)
    references = {name: voices.of_reference(path) for name, path in paths.items()}
    for name, reference in references.items():
        if not reference.voice.spans:
            source = name if len(references) > 1 else "the reference"
            raise Unscored(Code.NOT_APPLICABLE, f"{source} has no speech")

    sound = read_sound(sample.video_path)
    speech = voices.speech(sound)
    said = _said(request, TIMED_LINES) or _said(request, NEW_WORDS)
    by_speaker = said or {"": speech}
    asked = merged(times for stretches in by_speaker.values() for times in stretches)
    if not (speech or asked):
        raise Unscored(Code.OUTPUT_MISSING, "the clip has no speech")
    copied = copies.copies(sound, asked or speech, [r.fingerprint for r in references.values()])
    own = {speaker: without(stretches, copied) for speaker, stretches in by_speaker.items()}
    timed = request.input(TIMED_LINES, Lines) or Lines()
    matches = matched(voices, sound, own, references, encoder, timed.lines)

    left = without(asked, copied)  # a step's times are rounded, so a sliver may outlast a copy
    counted = Voice.unheard(left if length(left) >= rule.MIN_VOICE_SEC or not copied else [])
    replayed = round(length(within(asked or speech, copied)), 3)
    seconds, has_lines = len(sound) / SAMPLE_RATE, bool(_said(request, TIMED_LINES))
    lost = findings.of_voices(matches, counted.spans, copied, seconds, has_lines=has_lines)
    lacks_one = len(matches) > 1 and not all(match.voice.spans for match in matches)
    flags = {"replayed_reference": replayed, "missing_voice": lacks_one}
    details: dict[str, Any] = {
        "ref_speech_sec": round(sum(r.voice.seconds for r in references.values()), 3),
        "gen_speech_sec": counted.seconds,
        "gen_segments": counted.segments,
        "words_checked": bool(said),
        "flags": [flag for flag, is_raised in flags.items() if is_raised],
        "findings": [finding.model_dump() for finding in lost],
        **({"replayed_sec": replayed} if replayed else {}),
        **_original(voices, sound, references, options),
    }
    if len(matches) == 1:
        details["ref_segments"] = matches[0].reference.segments
    else:
        details["items"] = [findings.item(match, len(matches)) for match in matches]
    score = round(fmean(match.score for match in matches), 6)
    cosine = round(fmean(match.cosine for match in matches), 6)
    reason = findings.reason(lost, words_checked=bool(said))
    return Response.scored(score, cosine, reason=reason, details=details)


def _said(request: Request, step: str) -> dict[str, list[Times]]:
    """When each speaker says words that count. A row has lines or none, so one step tells."""
    words = request.input(step, SpokenWords)
    return words.by_speaker if words else {}


def _given_sound(
    voices: Voices, request: Request, paths: dict[str, str], options: SpeakerOptions
) -> Response:
    if len(paths) > 1:
        raise Unscored(Code.BAD_REQUEST, "with sound_given, name one reference_audio_path")
    [(name, path)] = paths.items()
    track = read_sound(path, generated=False)
    seconds = read_timeline(request.sample.video_path).duration
    if not is_audible(track[: max(1, round(seconds * SAMPLE_RATE))]):
        raise Unscored(Code.NOT_APPLICABLE, "the given sound is silent for the clip's length")
    sound = read_sound(request.sample.video_path)
    kept = given_track.kept(sound, track, seconds)
    lost = findings.of_track(kept)
    details = {"offset_sec": kept.offset, "findings": [finding.model_dump() for finding in lost]}
    if options.models["encoder"] == rule.ECAPA:
        details |= _original(voices, sound, {name: voices.of_reference(path)}, options)
    reason = str(lost[0]) if lost else "The given sound is kept, and nothing was lost."
    return Response.of_share(kept.share, reason=reason, details=details)


def _original(
    voices: Voices,
    sound: NDArray[np.float32],
    references: dict[str, Reference],
    options: SpeakerOptions,
) -> dict[str, Any]:
    """The protocol's figure: on all the speech, whatever it says, if there is enough of it."""
    if options.models["encoder"] != rule.ECAPA:
        return {}
    speech = voices.speech(sound)
    least = min(length(speech), *(r.voice.seconds for r in references.values()))
    if not least or round(least, 3) < options.min_speech_sec:
        return {"protocol_score": None, "protocol_cosine": None}
    matches = matched(voices, sound, {"": speech}, references, rule.ECAPA)
    return {
        "protocol_score": round(fmean(match.score for match in matches), 6),
        "protocol_cosine": round(fmean(match.cosine for match in matches), 6),
    }


def _distinct(paths: list[str]) -> dict[str, str]:
    """By the names that the prompt gives them. A recording that is listed twice is one voice."""
    first: dict[str, tuple[str, str]] = {}
    for number, path in enumerate(paths, 1):
        require_file(path)
        first.setdefault(file_digest(path), (f"@Audio{number}", path))
    return dict(first.values())


service = Service(
    "speaker",
    SpeakerOptions,
    load,
    {"voice_timbre_similarity": voice_timbre_similarity},
    max_in_flight=2,
)
