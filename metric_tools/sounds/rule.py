"""From YAMNet's outputs to a verdict on each sound, and to the share of the points earned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.media.loudness import SAMPLE_RATE
from metric_tools.media.runs import runs
from metric_tools.protocols.multiref.asked_sounds import Asked
from metric_tools.protocols.multiref.asked_sounds.vocabulary import KINDS, MUSIC

WINDOW, HOP = 15_600, 3_900  # samples

# Evidence earns nothing at the first value and everything at the second, on a logarithmic scale.
EFFECT = (0.03, 0.2)
BEYOND_DOUBT = (0.15, 0.5)  # for what is forbidden, and for music, which speech alone can suggest
SPEAKING, UNDER_SPEECH = 0.5, 3  # speech lowers every other output, so these count so many times
MASKED_SHARE = 0.25  # of the windows; with more speech, a sound that is not heard may yet be there
NOISE = ("White noise", "Pink noise", "Static", "Noise")  # which pass for rain, waves and wind
NOISE_REACH, MUSIC_REACH = 4, 3  # windows on each side; music lasts, where a held vowel does not
# A medley of sounds would answer any prompt. A scene has a few that nobody asked for.
STRAY, SAME_STRAY = 0.3, 0.1  # the output that makes a stray sound, and that which continues one
FREE_STRAYS, SECONDS_A_STRAY = 2, 5
_BROAD = {"Music", "Vehicle", "Water", "Engine", "Tools", "Mechanisms", "Alarm"}
_EFFECTS = sorted({c for kind in KINDS.values() if not kind.musical for c in kind.classes} - _BROAD)

Outcome = Literal["heard", "faint", "masked", "not heard"]


@dataclass(frozen=True)
class Hearing:
    classes: Sequence[str]
    outputs: NDArray[np.float32]  # (windows, classes)

    def of(self, classes: Iterable[str]) -> NDArray[np.float32]:
        return self.outputs[:, [self.classes.index(name) for name in classes]]

    def best(self, classes: Iterable[str]) -> NDArray[np.float32]:
        return np.asarray(self.of(classes).max(axis=1))

    @property
    def speaking(self) -> NDArray[np.bool_]:
        return self.best(["Speech"]) >= SPEAKING

    @property
    def is_talked_over(self) -> bool:
        return bool(self.speaking.mean() > MASKED_SHARE)


@dataclass(frozen=True)
class Verdict:
    sound: Asked
    outcome: Outcome
    strength: float  # from 0 to 1: how surely it is there
    start: float  # seconds: the stretch around its best window, or the whole track
    end: float

    @property
    def met(self) -> float:
        return 1 - self.strength if self.sound.forbidden else self.strength


def verdict(sound: Asked, hearing: Hearing, pauses: Hearing | None = None) -> Verdict:
    """`pauses` is the hearing of what lies between the words."""
    evidence, whole = _evidence(sound, hearing), (0.0, _end_of(len(hearing.outputs) - 1))
    if sound.forbidden or sound.kind == MUSIC.name:
        strengths, between = _strengths(evidence, BEYOND_DOUBT), 0.0
    else:
        evidence = evidence * np.where(hearing.speaking, UNDER_SPEECH, 1)
        strengths = _strengths(evidence, EFFECT)
        between = _strengths(_evidence(sound, pauses), EFFECT).max() if pauses else 0.0
    if strength := round(float(max(strengths.max(), between)), 3):
        stretch = _stretch(strengths >= strengths.max() / 2, int(evidence.argmax()))
        times = whole if between > strengths.max() else stretch
        return Verdict(sound, "heard" if strength >= 0.5 else "faint", strength, *times)
    is_masked = hearing.is_talked_over and not sound.forbidden
    return Verdict(sound, "masked" if is_masked else "not heard", 0, *whole)


def is_note(sound: Asked) -> bool:
    """Whether a held tone could pass for it, though it would change or die away."""
    return sound.is_musical or sound.kind in ("a bell", "a clang")


def stray_sounds(sounds: Sequence[Asked], hearing: Hearing) -> list[str]:
    """Few classes that together account for the clear sounds that were not asked for."""
    outputs = hearing.of(_EFFECTS)
    left = outputs.max(axis=1) >= STRAY
    for sound in sounds:
        left &= sound.kind == MUSIC.name or hearing.best(sound.classes) < SAME_STRAY
    strays = []
    while left.any():
        best = int(np.where(outputs[left] >= SAME_STRAY, outputs[left], 0).sum(axis=0).argmax())
        strays.append(_EFFECTS[best])
        # The windows beside a sound overlap it, and give its edges other names.
        left &= np.convolve(np.pad(outputs[:, best] >= SAME_STRAY, 1), np.ones(3), "valid") == 0
    return strays


def focus(strays: int, asked: int, seconds: float) -> float:
    """The share of the points that a track keeps with so many stray sounds."""
    free = max(FREE_STRAYS, seconds / SECONDS_A_STRAY)
    return asked / (asked + max(0, strays - free))


def losses(verdicts: Sequence[Verdict]) -> list[float]:
    """Each one's, as a share of the points. What is forbidden can only take away, so that a wrong
    sound earns nothing for being no music."""
    wanted = [v.strength for v in verdicts if not v.sound.forbidden]
    earned = sum(wanted) / len(wanted) if wanted else 1
    return [
        (1 - v.met) * (earned / len(verdicts) if v.sound.forbidden else 1 / len(wanted))
        for v in verdicts
    ]


def noise_share(hearing: Hearing) -> float:
    return float(np.interp(hearing.best(NOISE), BEYOND_DOUBT, [0, 1]).mean())


def _evidence(sound: Asked, hearing: Hearing) -> NDArray[np.float32]:
    evidence = hearing.best(sound.classes)
    if set(NOISE).isdisjoint(sound.classes):
        noise = np.pad(hearing.best(NOISE), NOISE_REACH)
        evidence = evidence - sliding_window_view(noise, 2 * NOISE_REACH + 1).max(axis=1)
    if sound.kind == MUSIC.name:
        around = sliding_window_view(np.pad(evidence, MUSIC_REACH, "reflect"), 2 * MUSIC_REACH + 1)
        evidence = np.median(around, axis=1)
    return evidence


def _strengths(evidence: NDArray[np.float32], scale: tuple[float, float]) -> NDArray[np.float64]:
    return np.interp(np.log(np.maximum(evidence, scale[0])), np.log(scale), [0, 1])


def _stretch(chosen: NDArray[np.bool_], place: int) -> tuple[float, float]:
    first, stop = next(run for run in runs(chosen) if run[1] > place)
    return first * HOP / SAMPLE_RATE, _end_of(stop - 1)


def _end_of(window: int) -> float:
    return float((window * HOP + WINDOW) / SAMPLE_RATE)
