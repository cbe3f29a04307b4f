"""Lip sync: cuts the speech into windows, each with the mouth that speaks it, and scores them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code, Finding, Response
from metric_tools.lips import rule
from metric_tools.lips.features import FPS, Mouth
from metric_tools.lips.matching import NEARBY, Comparison, Mask, runs, split

ACTIVE = 0.25  # a mouth with less activity is a listener's
MIN_MUTE = 20  # frames of talk with no voice; a shorter stretch is a breath or a smile
MUTE_MOVEMENT = 0.6  # of the same mouth's while it speaks
MAX_FINDINGS = 10
POINTS = HIGHEST_SCORE - LOWEST_SCORE


@dataclass(frozen=True)
class Spoken:
    frames: range
    mouth: Mouth
    window: rule.Window
    mute: bool = False  # the mouth talks, and no voice is heard


def lip_sync(clip: Comparison, speech: Sequence[range], off_screen: float) -> Response:
    if not any(map(clip.in_view, speech)):
        return Response.unscored(Code.OUTPUT_MISSING, "no face is found while speech is heard")
    by_lag = clip.by_lag(speech)
    lag = rule.best_lag(by_lag, rule.TOLERATED_LAG)
    voiced = list(_voiced(clip, speech, lag))
    parts = sorted([*voiced, *_mute(clip, speech, voiced)], key=lambda part: part.frames.start)
    seen = sum(len(part.frames) for part in voiced) / sum(map(len, speech))
    peak = rule.offset(by_lag, rule.luck([part.window for part in voiced])) if voiced else None
    credit = rule.credit([part.window for part in parts], peak, seen, off_screen)
    offset = None if peak is None else round(peak * 100 / FPS) * 10
    findings = greatest(_findings(clip, credit, speech, parts, offset))
    details = {
        "offset_ms": offset,
        "speech_share_scored": seen,
        "speech_seconds": sum(map(len, speech)) / FPS,
        "windows": list(map(_entry, parts)),
        "findings": [finding.model_dump() for finding in findings],
    }
    reason = str(findings[0]) if findings else "The lips follow the speech, and nothing was lost."
    score = LOWEST_SCORE + POINTS * credit.share
    return Response.scored(score, credit.beyond_luck, reason=reason, details=details)


def _voiced(clip: Comparison, speech: Sequence[range], lag: int) -> Iterator[Spoken]:
    """A mouth that is still through a whole turn listens. One that stops midway is out of step."""
    for turn in (turn for utterance in speech for turn in clip.turns(utterance, lag)):
        if not turn.mouth or clip.activity(turn.mouth, turn.frames) < ACTIVE:
            continue
        for frames in split(turn.frames):
            moving = sum(clip.activity(*seen) * len(seen[1]) for seen in clip.in_view(frames))
            window = rule.Window(
                len(frames),
                clip.agreement(turn.mouth, frames, lag),
                clip.shaping(turn.mouth, frames, lag),
                faces=max(1, round(moving / len(frames))),
            )
            yield Spoken(frames, turn.mouth, window)


def _mute(clip: Comparison, speech: Sequence[range], voiced: Sequence[Spoken]) -> Iterator[Spoken]:
    """Where a speaker talks on with no voice, so that muting the worst part gains nothing."""
    for mouth in dict.fromkeys(part.mouth for part in voiced):
        own = [clip.movement(mouth, part.frames) for part in voiced if part.mouth is mouth]
        usual = np.median(np.concatenate(own))
        talks: Mask = clip.movement(mouth, mouth.frames) > max(MUTE_MOVEMENT * usual, rule.MOVING)
        talks = np.pad(talks, (mouth.start, 0))
        for utterance in speech:
            talks[max(0, utterance.start - NEARBY // 2) : utterance.stop + NEARBY // 2] = False
        for frames in runs(talks):
            if len(frames) >= MIN_MUTE:
                yield Spoken(frames, mouth, rule.Window(len(frames), 0, 0), mute=True)


def _findings(
    clip: Comparison,
    credit: rule.Credit,
    speech: Sequence[range],
    parts: Sequence[Spoken],
    offset: int | None,
) -> Iterator[Finding]:
    """Their costs add up to what the score lost."""
    unseen = np.zeros(speech[-1].stop, bool)
    for utterance in speech:
        unseen[utterance] = True
    for part in parts:
        unseen[part.frames.start : part.frames.stop] = False
    for frames in runs(unseen):
        what = "the mouth is still" if clip.in_view(frames) else "no face is found"
        cost = (1 - credit.seen) * len(frames) / unseen.sum()
        yield finding(frames, f"speech is heard and {what}", POINTS * cost)
    if not parts:
        return
    whole = range(parts[0].frames.start, max(part.frames.stop for part in parts))
    left = POINTS * credit.seen
    yield finding(whole, "too little speech is seen to be sure of it", left * (1 - credit.evidence))
    left *= credit.evidence
    flapping = left * max(0, credit.in_step - credit.shaped)
    yield finding(whole, "the mouth opens with the sound but does not shape the words", flapping)
    left *= 1 - credit.in_step
    if offset is not None and abs(offset) > rule.ON_TIME * 1000 / FPS:
        order = "after" if offset > 0 else "before"
        yield finding(whole, f"the sound comes {abs(offset)} ms {order} the lips", left)
        return
    lacks = [len(p.frames) * max(0.01, rule.REAL_AGREEMENT - p.window.agreement) for p in parts]
    for part, lack in zip(parts, lacks, strict=True):
        yield finding(part.frames, _fault(clip, part), left * lack / sum(lacks), part.mouth)


def _fault(clip: Comparison, part: Spoken) -> str:
    if part.mute:
        return "the mouth talks and no speech is heard"
    if clip.activity(part.mouth, part.frames) < 0.5:
        return "the mouth hardly moves"
    if part.window.agreement < rule.luck([part.window]):
        return "the lips do not follow the speech"
    return "the lips follow the speech only loosely"


def finding(frames: range, what: str, cost: float, mouth: Mouth | None = None) -> Finding:
    box = mouth.box(frames) if mouth else None
    start, end = frames.start / FPS, frames.stop / FPS
    return Finding(start=start, end=end, what=what, cost=round(cost, 3), box=box)


def greatest(findings: Iterable[Finding]) -> list[Finding]:
    costly = (finding for finding in findings if finding.cost > 0)
    return sorted(costly, key=lambda finding: -finding.cost)[:MAX_FINDINGS]


def _entry(part: Spoken) -> dict[str, Any]:
    return {
        "start": part.frames.start / FPS,
        "end": part.frames.stop / FPS,
        "box": part.mouth.box(part.frames),
        "agreement": round(part.window.agreement, 3),
        "shaping": round(part.window.shaping, 3),
    }
