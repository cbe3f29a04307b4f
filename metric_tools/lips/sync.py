"""Lip sync: cuts the speech into windows, each with the mouth that speaks it, and scores them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from metric_tools.contract import LOWEST_SCORE, POINTS, Code, Finding, Response
from metric_tools.lips import rule
from metric_tools.lips.features import FPS, Mouth
from metric_tools.lips.findings import finding, greatest
from metric_tools.lips.matching import (
    NEARBY,
    Comparison,
    Mask,
    overlap,
    ranges,
    split,
    worst_stretch,
)

ACTIVE = 0.25  # a mouth with less activity is a listener's
MIN_STILL = 9  # frames of speech; a mouth may rest for less
MIN_WINDOW = 5  # frames
MIN_MUTE = 20  # frames of talk with no voice; a shorter stretch is a breath or a smile
MUTE_MOVEMENT = 0.6  # of the same mouth's while it speaks
MIN_FAULT = 15  # frames; luck alone leaves shorter stretches out of step
_STILL = "the mouth is still"
_SIDEWAYS = "the speaker is seen from the side, where lips cannot be read"


@dataclass(frozen=True)
class Spoken:
    frames: range
    mouth: Mouth
    window: rule.Window
    mute: bool = False  # the mouth talks, and no voice is heard


def lip_sync(clip: Comparison, speech: Sequence[range], off_screen: float) -> Response:
    """`off_screen` is the share of the speech that need not be seen."""
    if not any(map(clip.in_view, speech)):
        return Response.unscored(Code.OUTPUT_MISSING, "no face is found while speech is heard")
    by_lag = clip.by_lag(speech)
    lag, voiced, stopped = _best(clip, speech, range(-rule.TOLERATED_LAG, rule.TOLERATED_LAG + 1))
    peak = rule.offset(by_lag, rule.luck([part.window for part in voiced])) if voiced else None
    if peak is not None and rule.TOLERATED_LAG < abs(round(peak)) < rule.FAR_LAG:
        lag, voiced, stopped = _best(clip, speech, [round(peak)])
    offset = None if peak is None else round(peak * 100 / FPS) * 10
    unread = [part.frames for part in voiced if _is_unread(clip, part)]
    voiced = [part for part in voiced if part.frames not in unread]
    parts = sorted([*voiced, *_mute(clip, speech, voiced)], key=lambda part: part.frames.start)
    seen, heard = sum(len(part.frames) for part in voiced), sum(map(len, speech))
    if unread and sum(map(len, unread)) >= seen:
        return Response.unscored(Code.OUTPUT_MISSING, f"for most of the speech, {_SIDEWAYS}")

    share, raw, lost_unseen = 0.0, 0.0, 1.0
    findings: list[Finding] = []
    if windows := [part.window for part in parts]:
        shown = seen / max(seen + sum(map(len, stopped)), heard * (1 - off_screen))
        credit, if_all_seen = rule.credit(windows, peak, shown), rule.credit(windows, peak)
        share, raw = credit.share, credit.beyond_luck
        # What is seen answers for its own share of the speech, and what is not for the rest.
        lost_unseen = 1 - share - shown * (1 - if_all_seen.share)
        findings += _faults(clip, if_all_seen, parts, lag, offset, POINTS * shown)
    findings = greatest([*findings, *_unseen(clip, speech, parts, unread, lost_unseen)])
    details = {
        "offset_ms": offset,
        "speech_share_scored": seen / heard,
        "speech_seconds": heard / FPS,
        "windows": list(map(_entry, parts)),
        "findings": [finding.model_dump() for finding in findings],
    }
    reason = str(findings[0]) if findings else "The lips follow the speech, and nothing was lost."
    return Response.scored(LOWEST_SCORE + POINTS * share, raw, reason=reason, details=details)


def _best(
    clip: Comparison, speech: Sequence[range], lags: Sequence[int]
) -> tuple[int, list[Spoken], list[range]]:
    """The lag whose windows agree most, and `_voiced` at that lag."""
    readings = [(lag, *_voiced(clip, speech, lag)) for lag in sorted(lags, key=abs)]
    return max(readings, key=lambda r: sum(len(p.frames) * p.window.agreement for p in r[1]))


def _voiced(
    clip: Comparison, speech: Sequence[range], lag: int
) -> tuple[list[Spoken], list[range]]:
    """The windows, and where a mouth has stopped. One that is still for most of a turn listens,
    unless it has not moved since it broke off."""
    voiced, stopped, heard = [], [], _mask(clip, speech)
    broken_off: set[range] = set()
    for turn in (turn for utterance in speech for turn in clip.turns(utterance, lag)):
        if not (mouth := turn.mouth):
            continue
        holds = [
            hold
            for hold in ranges(_placed(clip, mouth, mouth.held))
            if heard[hold].sum() >= MIN_STILL and len(overlap(hold, turn.frames)) >= MIN_WINDOW
        ]
        if clip.activity(mouth, turn.frames) >= ACTIVE:
            broken_off.update(holds)
        stopped += [overlap(hold, turn.frames) for hold in holds if hold in broken_off]
        own = _mask(clip, [turn.frames]) & ~_mask(clip, holds)
        rest = (run for run in ranges(own) if len(run) >= MIN_WINDOW)
        talks = (run for run in rest if clip.activity(mouth, run) >= ACTIVE)
        for frames in chain.from_iterable(map(split, talks)):
            window = rule.Window(
                len(frames),
                clip.agreement(mouth, frames, lag),
                clip.shaping(mouth, frames, lag),
                faces=clip.rivalry(mouth, frames),
            )
            voiced.append(Spoken(frames, mouth, window))
    return voiced, stopped


def _is_unread(clip: Comparison, part: Spoken) -> bool:
    """Lips in profile can show that they follow the speech, but not that they fail to."""
    return part.window.agreement < rule.luck([part.window]) and clip.talks_sideways(part.frames)


def _mute(clip: Comparison, speech: Sequence[range], voiced: Sequence[Spoken]) -> Iterator[Spoken]:
    """Where a speaker talks on with no voice, so that muting the worst part gains nothing."""
    for mouth in dict.fromkeys(part.mouth for part in voiced):
        own = [clip.movement(mouth, part.frames) for part in voiced if part.mouth is mouth]
        least = max(MUTE_MOVEMENT * np.median(np.concatenate(own)), rule.MOVING)
        talks = _placed(clip, mouth, (clip.movement(mouth, mouth.frames) > least) & ~mouth.held)
        for frames in ranges(talks & ~_mask(clip, speech)):
            # Movement is averaged, so that of the speech spills into the pause.
            if len(frames) >= MIN_MUTE + NEARBY // 2:
                yield Spoken(frames, mouth, rule.Window(len(frames), 0, 0), mute=True)


def _unseen(
    clip: Comparison,
    speech: Sequence[range],
    parts: Sequence[Spoken],
    unread: Sequence[range],
    lost: float,
) -> Iterator[Finding]:
    """One fault goes on through a pause in the speech."""
    heard, in_view = _mask(clip, speech), _mask(clip, [mouth.frames for mouth in clip.mouths])
    unseen = heard & ~_mask(clip, [part.frames for part in parts])
    sideways = _mask(clip, unread)
    causes = {_STILL: in_view & ~sideways, "no face is found": ~in_view, _SIDEWAYS: sideways}
    for what, where in causes.items():
        for run in ranges((unseen & where) | ~heard):
            if not (own := [frame for frame in run if heard[frame]]):
                continue
            frames = range(own[0], own[-1] + 1)
            faces = clip.in_view(frames)
            mouth = faces[0][0] if what == _STILL and len(faces) == 1 else None
            cost = POINTS * lost * len(own) / unseen.sum()
            yield finding(frames, f"speech is heard and {what}", cost, mouth)


def _faults(
    clip: Comparison,
    credit: rule.Credit,
    parts: Sequence[Spoken],
    lag: int,
    offset: int | None,
    left: float,
) -> Iterator[Finding]:
    """Their costs add up to what the credit lacks, of the points that are `left`."""
    whole = range(parts[0].frames.start, max(part.frames.stop for part in parts))
    if offset is not None and credit.on_time < 1:
        order = "after" if offset > 0 else "before"
        what = f"the sound comes {abs(offset)} ms {order} the lips"
        yield finding(whole, what, left * (1 - credit.on_time))
        left *= credit.on_time
    yield finding(whole, "too little speech is seen to be sure of it", left * (1 - credit.evidence))
    left *= credit.evidence
    flapping = left * max(0, credit.in_step - credit.shaped)
    yield finding(whole, "the mouth opens with the sound but does not shape the words", flapping)

    stretches = list(_out_of_step(clip, parts, lag))
    lack = sum(found.cost for found in stretches) or 1
    for found in stretches:
        cost = round(left * (1 - credit.in_step) * found.cost / lack, 3)
        yield found.model_copy(update={"cost": cost})


def _out_of_step(clip: Comparison, parts: Sequence[Spoken], lag: int) -> Iterator[Finding]:
    """Each costs the agreement that it lacks, summed over its frames."""
    for part in parts:
        if part.mute:
            lack = len(part.frames) * rule.REAL_AGREEMENT
            yield finding(part.frames, "the mouth talks and no speech is heard", lack, part.mouth)
    for mouth in dict.fromkeys(part.mouth for part in parts):
        own = [part.frames for part in parts if part.mouth is mouth and not part.mute]
        frames = np.concatenate(own)
        activity = rule.activity(clip.movement(mouth, mouth.frames))[frames - mouth.start]
        agrees = activity * np.concatenate([clip.by_frame(mouth, window, lag) for window in own])
        lack = max(0.01, float((rule.REAL_AGREEMENT - agrees).sum()))
        worst = worst_stretch(agrees, rule.REAL_AGREEMENT / 2)
        if len(worst) >= MIN_FAULT and agrees[worst].mean() < rule.REAL_AGREEMENT / 3:
            there = min(lack, float((rule.REAL_AGREEMENT - agrees[worst]).sum()))
            stretch = range(frames[worst[0]], frames[worst[-1]] + 1)
            is_faint = activity[worst].mean() < 0.5
            what = "the mouth hardly moves" if is_faint else "the lips do not follow the speech"
            yield finding(stretch, what, there, mouth)
            lack -= there
        whole = range(frames[0], frames[-1] + 1)
        yield finding(whole, "the lips follow the speech only loosely", lack, mouth)


def _mask(clip: Comparison, stretches: Sequence[range]) -> Mask:
    mask = np.zeros(len(clip.frames), bool)
    for frames in stretches:
        mask[frames] = True
    return mask


def _placed(clip: Comparison, mouth: Mouth, own: Mask) -> Mask:
    """From a mask of the mouth's frames to one of the clip's."""
    return np.pad(own, (mouth.start, len(clip.frames) - mouth.frames.stop))


def _entry(part: Spoken) -> dict[str, Any]:
    return {
        "start": part.frames.start / FPS,
        "end": part.frames.stop / FPS,
        "box": part.mouth.box(part.frames),
        "agreement": round(part.window.agreement, 3),
        "shaping": round(part.window.shaping, 3),
    }
