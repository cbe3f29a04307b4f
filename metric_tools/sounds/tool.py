"""Find the sounds that the row asks for, listen for each, and give the share that is heard."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import (
    LEAST_COST,
    LOWEST_SCORE,
    POINTS,
    Code,
    Finding,
    Options,
    Request,
    Response,
    costliest,
)
from metric_tools.damage.sound import quiet_of
from metric_tools.media import Video, read_sound
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.asked_sounds import Asked, Reading, asked_sounds, listed_sounds
from metric_tools.protocols.multiref.checklist import Checklist
from metric_tools.protocols.multiref.owed_sound import owed_sound
from metric_tools.serving.serve import Service
from metric_tools.sounds import rule
from metric_tools.sounds.drones import without_drones
from metric_tools.sounds.network import Yamnet

Verdicts = dict[Asked, rule.Verdict]

_SAID = {
    "heard": "is heard",
    "faint": "is only faintly heard",
    "masked": "could not be made out under the speech",
    "not heard": "is not heard",
}


def load(options: Options) -> Yamnet:
    return Yamnet(model_folder("sounds", options.required_model("network")) / "yamnet.tflite")


def audio_task_following(network: Yamnet, request: Request, options: Options) -> Response:
    sample, checklist = request.sample, request.input("checklist", Checklist)
    reading = listed_sounds(checklist.audio) if checklist else asked_sounds(sample)
    details: dict[str, Any] = {"unknown_sounds": reading.unknown, "unread": reading.unread}
    wanted = [sound for sound in reading.sounds if not sound.forbidden]
    if not wanted and not (reading.sounds and owed_sound(sample)):
        source = "checklist" if checklist else "row"
        reason = f"The {source} asks for no sound that can be listened for.{_left_out(reading)}"
        return Response.unscored(Code.NOT_APPLICABLE, reason, details=details)

    seconds = Video(sample.video_path).duration
    track = read_sound(sample.video_path)
    hearing = network.hear(track)
    verdicts = _verdicts(network, reading.sounds, track, hearing)
    losses = rule.losses(verdicts)
    findings = [
        Finding(
            start=min(v.start, seconds), end=min(v.end, seconds), what=_said(v), cost=POINTS * n
        )
        for v, n in zip(verdicts, losses, strict=True)
    ]

    share, strays = max(0.0, 1 - sum(losses)), rule.stray_sounds(reading.sounds, hearing)
    quiet = quiet_of(track, seconds, owed_sound(sample) or seconds)
    if wanted:
        quiet = replace(quiet, shortfall=0)  # one bark answers the prompt
        what = f"there are {len(strays)} sounds that were not asked for"
        kept = rule.focus(len(strays), len(wanted), seconds)
    else:  # silence and noise are no way to leave a sound out
        what, kept = "the sound is mere noise", 1 - rule.noise_share(hearing)
    findings.append(Finding(start=0, end=seconds, what=what, cost=POINTS * share * (1 - kept)))
    share, told = share * kept, min(1, len(track) / rule.WINDOW)
    what = "the sound is too short to be sure of"
    findings.append(Finding(start=0, end=seconds, what=what, cost=POINTS * share * (1 - told)))
    findings += quiet.findings(POINTS * share * told)
    share *= told * quiet.credit

    findings = costliest(findings, LEAST_COST)
    details |= {
        "items": [_item(verdict, seconds) for verdict in verdicts],
        "stray_sounds": strays,
        "findings": [finding.model_dump() for finding in findings],
    }
    flags = {
        "masked_sound": any(v.outcome == "masked" for v in verdicts),
        "unread_prompt": bool(reading.unread),
    }
    if any(flags.values()):
        details["flags"] = [flag for flag, is_raised in flags.items() if is_raised]
    reason = str(findings[0]) if findings else "The sound is as asked, and nothing was lost."
    return Response.of_share(share, reason=reason + _left_out(reading), details=details)


def _verdicts(
    network: Yamnet, sounds: Sequence[Asked], track: NDArray[np.float32], hearing: rule.Hearing
) -> list[rule.Verdict]:
    """A note must also be heard with the held tones taken out."""

    def of(sounds: Sequence[Asked], track: NDArray[np.float32], heard: rule.Hearing) -> Verdicts:
        pauses = network.hear_pauses(track) if heard.is_talked_over else None
        return {sound: rule.verdict(sound, heard, pauses) for sound in sounds}

    verdicts = of(sounds, track, hearing)
    if notes := [sound for sound in sounds if rule.is_note(sound) and verdicts[sound].strength]:
        rest = without_drones(track)
        for note, verdict in of(notes, rest, network.hear(rest)).items():
            verdicts[note] = min(verdicts[note], verdict, key=lambda each: each.strength)
    return list(verdicts.values())


def _said(verdict: rule.Verdict) -> str:
    sound = verdict.sound
    asked = ", which is forbidden," if sound.forbidden else f' ("{sound.wording}")'
    return f"the sound of {sound.kind}{asked} {_SAID[verdict.outcome]}"


def _item(verdict: rule.Verdict, seconds: float) -> dict[str, Any]:
    sound, end = verdict.sound, min(verdict.end, seconds)
    return {
        "question": f"Is the sound of {sound.kind} {'left out' if sound.forbidden else 'heard'}?",
        "score": LOWEST_SCORE + POINTS * verdict.met,
        "reason": str(Finding(start=min(verdict.start, end), end=end, what=_said(verdict))),
        "kind": sound.kind,
        "verdict": verdict.outcome,
    }


def _left_out(reading: Reading) -> str:
    unknown = ", ".join(f'"{wording}"' for wording in reading.unknown)
    notes = [f" Left out, for want of a class: {unknown}."] * bool(unknown)
    notes += [" Text that is not in English was not read."] * bool(reading.unread)
    return "".join(notes)


service = Service("sounds", Options, load, {"audio_task_following": audio_task_following})
