"""Says in words what a voice, or a given sound, lost."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from metric_tools.contract import HIGHEST_SCORE, POINTS, Finding, costliest
from metric_tools.protocols.multiref.timing import Times, length
from metric_tools.speaker.given_track import Kept

if TYPE_CHECKING:  # it needs torch
    from metric_tools.speaker.matching import Match

# By the whole part of the score.
_LIKENESS = ("is not like", "is hardly like", "is somewhat like", "is much like", "matches")
_NO_WORDS = {
    True: "no speech says an asked line, so there is no voice to judge",
    False: "no speech has clear words other than the reference's, so there is no voice to judge",
}
_REPLAYED = "the speech replays a reference recording (if that is the task, set sound_given)"
_UNCHECKED = (
    " Its words were not checked, since the request lacks the whisper tool's step timed_lines"
    " or, for a row with no line, new_words."
)


def of_voices(
    matches: Sequence["Match"],
    counted: Sequence[Times],
    copied: Sequence[Times],
    seconds: float,
    *,
    has_lines: bool,
) -> list[Finding]:
    if not counted:
        what = _REPLAYED if copied else _NO_WORDS[has_lines]
        start, end = (copied[0][0], copied[-1][1]) if copied else (0, seconds)
        return [_finding((start, end), what, POINTS)]
    found = [
        _finding(
            (spans[0].start, spans[-1].end) if (spans := match.voice.spans) else (0, seconds),
            _about(match, len(matches)),
            (HIGHEST_SCORE - match.score) / len(matches),
        )
        for match in matches
        if match.score < HIGHEST_SCORE
    ]
    left_out = [_finding(times, "a replay of a reference is left out", 0) for times in copied]
    return costliest([*found, *left_out])


def of_track(kept: Kept) -> list[Finding]:
    cost = POINTS * (1 - kept.share)
    what = "the sound is not the one that was given"
    return costliest([_finding(t, what, cost * length([t]) / length(kept.lost)) for t in kept.lost])


def item(match: "Match", count: int) -> dict[str, Any]:
    return {
        "question": match.name,
        "score": match.score,
        "reason": _about(match, count),
        "cosine_similarity": match.cosine,
        "ref_speech_sec": match.reference.seconds,
        "gen_speech_sec": match.voice.seconds,
        "ref_segments": match.reference.segments,
        "gen_segments": match.voice.segments,
    }


def reason(lost: Sequence[Finding], *, words_checked: bool) -> str:
    sentence = str(lost[0]) if lost else "Each reference voice is matched, and nothing was lost."
    return sentence if words_checked else sentence + _UNCHECKED


def _about(match: "Match", count: int) -> str:
    name = match.name if count > 1 else "the reference"
    if not match.voice.spans:
        return f"no speech that counts is in the voice of {name}"
    doubt = f", less {match.voice.doubt:.2f} for noise and distortion" * bool(match.voice.doubt)
    return f"the voice {_LIKENESS[int(match.score) - 1]} {name} (cosine {match.cosine:.2f}{doubt})"


def _finding(times: Times, what: str, cost: float) -> Finding:
    return Finding(start=round(times[0], 2), end=round(times[1], 2), what=what, cost=round(cost, 4))
