"""Turns what was found in each window into the clip's score, its LSE-C or LSE-D, or a skip."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, field_validator

from metric_tools.contract import HIGHEST_SCORE, Code, Finding, Response
from metric_tools.syncnet.rule import FREE_OFFSET, Sync, typical_offset, window_score
from metric_tools.syncnet.tracks import FPS, MIN_FRAMES, MIN_SIDE, FaceTrack

Figure = Literal["lse_c", "lse_d"]
_WEIGHTS = {"lse_c": (1, 0), "lse_d": (0, 1)}
_MATCHING = 2  # a window that would score less on time has no match to be early or late


class WindowStatus(StrEnum):
    SCORED = "scored"
    TOO_SHORT = "too_short"
    OFFSCREEN_VOICE = "offscreen_voice"
    INSUFFICIENT_TRACK = "insufficient_track"
    NOT_FRONTAL = "not_frontal"


@dataclass(frozen=True)
class Speaker:
    track: FaceTrack
    sync: Sync
    frontal: bool


@dataclass(frozen=True)
class Window:
    frames: range
    faces: int  # tracks seen in it, fit to score or not
    speaker: Speaker | None = None


def verdict(
    windows: Sequence[Window], size: tuple[int, int], *, filtered: bool, detect_every: int
) -> Response:
    """`size` is the width and the height of the picture."""
    speakers = [window.speaker for window in windows if window.speaker]
    # The cascade misses drawn and stylised faces, so it may not take away a clip's last window.
    frontal = any(speaker.frontal for speaker in speakers)
    outcomes = [_outcome(window, frontal) for window in windows]
    kept = [speaker for speaker in speakers if speaker.frontal or not frontal]
    spoken = {frame for window in windows for frame in window.frames}
    scored = {frame for speaker in kept for frame in speaker.track.frames}
    details = {
        "speech_share_scored": len(scored) / len(spoken),
        "speech_seconds": len(spoken) / FPS,
        "stable_face_filter": "kept" if filtered else "unfiltered",
        "detect_every": detect_every,
        "windows": list(map(_entry, windows, outcomes)),
    }
    if not kept:
        # The prompt may want a voice-over, a wide shot or one word, so no output is missing.
        return Response.unscored(Code.NOT_APPLICABLE, _why_unscored(outcomes), details=details)

    syncs = [speaker.sync for speaker in kept]
    lse_c = fmean(sync.lse_c for sync in syncs)
    details |= {
        "lse_c": lse_c,
        "lse_d": fmean(sync.lse_d for sync in syncs),
        "offset_frames": typical_offset([sync.offset_frames for sync in syncs]),
        "frontal_check": "passed" if frontal else "failed",
    }
    findings = _findings(kept, size)
    details["findings"] = [finding.model_dump() for finding in findings]
    remarks = [
        str(findings[0]) if findings else "The lips follow the speech, and nothing was lost."
    ]
    if len(kept) < len(windows):
        remarks.append(f"Of {len(windows)} windows of speech, {len(kept)} could be scored.")
    if not filtered:
        remarks.append("The clip is unfiltered: no judge checked for a stable, frontal speaker.")
    if not frontal:
        remarks.append("The face failed the frontal check in every window.")
    score = fmean(map(window_score, syncs))
    return Response.scored(score, lse_c, reason=" ".join(remarks), details=details)


def _findings(speakers: Sequence[Speaker], size: tuple[int, int]) -> list[Finding]:
    """One for each window that lost something, the greatest first."""
    findings = [
        Finding(
            start=speaker.track.frames.start / FPS,
            end=speaker.track.frames.stop / FPS,
            what=_fault(speaker.sync),
            cost=round((HIGHEST_SCORE - window_score(speaker.sync)) / len(speakers), 3),
            box=(speaker.track.boxes.mean(axis=0) / (size * 2)).clip(0, 1).round(3).tolist(),
        )
        for speaker in speakers
    ]
    return sorted((finding for finding in findings if finding.cost), key=lambda f: -f.cost)


def _fault(sync: Sync) -> str:
    """Where nothing matches, the offset is arbitrary, so it is not named."""
    if window_score(replace(sync, offset_frames=0)) < _MATCHING:
        return "the lips do not follow the speech"
    if abs(sync.offset_frames) <= FREE_OFFSET:
        return "the lips follow the speech only loosely"
    order = "before" if sync.offset_frames > 0 else "after"
    return f"the sound comes {abs(sync.offset_frames) * 1000 // FPS} ms {order} the lips"


def _outcome(window: Window, drop_unless_frontal: bool) -> WindowStatus:
    if window.speaker:
        dropped = drop_unless_frontal and not window.speaker.frontal
        return WindowStatus.NOT_FRONTAL if dropped else WindowStatus.SCORED
    if len(window.frames) < MIN_FRAMES:
        return WindowStatus.TOO_SHORT
    return WindowStatus.INSUFFICIENT_TRACK if window.faces else WindowStatus.OFFSCREEN_VOICE


def _why_unscored(outcomes: Sequence[WindowStatus]) -> str:
    if WindowStatus.INSUFFICIENT_TRACK in outcomes:
        return f"no face of {MIN_SIDE} pixels or more stays in view through a window of speech"
    if WindowStatus.OFFSCREEN_VOICE in outcomes:
        return "no face is found while speech is heard"
    return f"no stretch of speech lasts the {MIN_FRAMES / FPS} s that SyncNet needs"


def _entry(window: Window, outcome: WindowStatus) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "start": window.frames.start / FPS,
        "end": window.frames.stop / FPS,
        "outcome": outcome.value,
        "faces": window.faces,
    }
    if speaker := window.speaker:
        entry["box"] = [round(corner) for corner in speaker.track.boxes.mean(axis=0)]
        entry |= vars(speaker.sync)
        if outcome is WindowStatus.SCORED:
            entry["score"] = window_score(speaker.sync)
    return entry


class Synced(BaseModel):
    speech_share_scored: float
    windows: list[Sync]

    @field_validator("windows", mode="before")
    @classmethod
    def _scored_only(cls, windows: object) -> object:
        if not (isinstance(windows, list) and all(isinstance(w, dict) for w in windows)):
            raise ValueError("it must be a list of objects")
        if scored := [window for window in windows if window.get("outcome") == WindowStatus.SCORED]:
            return scored
        raise ValueError("no window was scored")


def one_figure(figure: Figure, synced: Synced) -> Response:
    """The figure is blind to a constant delay. Its score is not."""
    syncs = synced.windows
    details = {
        "offset_frames": typical_offset([sync.offset_frames for sync in syncs]),
        "speech_share_scored": synced.speech_share_scored,
    }
    score = fmean(window_score(sync, *_WEIGHTS[figure]) for sync in syncs)
    return Response.scored(score, fmean(getattr(sync, figure) for sync in syncs), details=details)
