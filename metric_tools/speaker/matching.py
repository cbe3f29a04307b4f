"""Gives each reference voice its own part of a clip's speech, and scores their likeness."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import LOWEST_SCORE
from metric_tools.protocols.multiref.timing import TimedLine, Times, length, merged
from metric_tools.speaker import rule, turns
from metric_tools.speaker.pace import unhurried_seconds
from metric_tools.speaker.voices import Reference, Voice, Voices


@dataclass(frozen=True)
class Match:
    name: str  # such as "@Audio1"
    reference: Voice
    voice: Voice  # it has no spans if no speech is this reference's
    cosine: float
    score: float


def matched(
    voices: Voices,
    sound: NDArray[np.float32],
    by_speaker: Mapping[str, Sequence[Times]],
    references: Mapping[str, Reference],
    encoder: str,
    lines: Sequence[TimedLine] = (),
) -> list[Match]:
    heard = _voices(voices, sound, by_speaker, len(references))
    wanted = [reference.voice for reference in references.values()]
    cosines = np.array([[r.embedding @ voice.embedding for voice in heard] for r in wanted])
    scores = turns.own_parts(cosines)
    for (r, h), own in np.ndenumerate(scores.copy()):
        seconds = min(unhurried_seconds(heard[h].spans, lines), wanted[r].seconds)
        scores[r, h] = rule.score(round(float(own), 6) - heard[h].doubt, encoder, seconds)
    chosen, matches = turns.matches(scores, cosines), []
    for n, (name, reference) in enumerate(zip(references, wanted, strict=True)):
        if n in chosen:
            voice, cosine = heard[chosen[n]], round(float(cosines[n, chosen[n]]), 6)
            matches.append(Match(name, reference, voice, cosine, float(scores[n, chosen[n]])))
        else:
            matches.append(
                Match(name, reference, Voice.unheard([]), rule.NO_LIKENESS, LOWEST_SCORE)
            )
    return matches


def _voices(
    voices: Voices,
    sound: NDArray[np.float32],
    by_speaker: Mapping[str, Sequence[Times]],
    count: int,
) -> list[Voice]:
    """By the speakers of the lines if all are known, and else by how the speech sounds."""
    groups: Sequence[Sequence[Times]] = list(by_speaker.values())
    if "" in by_speaker or len(groups) < count:
        speech = merged(times for group in groups for times in group)
        if count > 1:
            return [v for v in voices.apart(sound, speech, count) if v.seconds >= rule.MIN_TURN_SEC]
        groups = [speech]
    return voices.of(sound, [group for group in groups if length(group) >= rule.MIN_VOICE_SEC])
