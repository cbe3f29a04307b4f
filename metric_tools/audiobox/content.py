"""What a track holds that would sway its rating, though it makes the sound no better."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.media import SAMPLE_RATE
from metric_tools.media.loudness import STEP, levelled, levels, loudness, spectra
from metric_tools.protocols.multiref.spectrogram import harmonics, sizes
from metric_tools.protocols.multiref.timing import Times

Sound = NDArray[np.float32]

LULL_BELOW_DB, SILENT_BELOW_DB = 15, 50  # under the track's own loudness
LULL_MARGIN = 10  # steps, 0.32 s, that are kept on each side of a louder sound
GAP, LOUD_GAPS, GAP_BELOW_DB = 32, 125, 65  # 2 ms; so many of them set the level of the track
NETWORK_STEP = 320  # samples; it fills the last one up with zeros
SAME_WAVE = 0.7  # the correlation of a copy; two utterances of one line have under half of it
SHORTEST_LOOP = SAMPLE_RATE // 4
NOTE_FRAME, NOTE_STEP, NOTE_STEPS = 2048, 1024, 3  # a note outlasts 0.2 s, and a spoken pitch moves
ATTACK_FRAME, ATTACK_STEP = 400, 160
ATTACK_BANDS = np.geomspace(3, 200, 16, endpoint=False).round().astype(int)  # their first bins
TREBLE_BINS = slice(256, 480)  # 4-7.5 kHz, where an "s" lies
NOTE_BINS = slice(12, 400)  # 100-3100 Hz


def foreground(track: Sound) -> Sound:
    """Less its silences and lulls, at the usual loudness and in one polarity."""
    track = _without_gaps(track)
    powers = spectra(track)
    below = min(loudness(powers), levels(powers).max()) - levels(powers)
    loud = np.pad(below <= LULL_BELOW_DB, LULL_MARGIN)
    kept = (below <= SILENT_BELOW_DB) & sliding_window_view(loud, 2 * LULL_MARGIN + 1).any(axis=1)
    samples = track[np.repeat(kept, STEP)[: len(track)]]
    samples = levelled(samples[: len(samples) // NETWORK_STEP * NETWORK_STEP or None])
    return samples if np.mean(samples**3) >= 0 else -samples


def without(track: Sound, stretches: Iterable[Times]) -> Sound:
    kept = np.ones(len(track), bool)
    for start, end in stretches:
        kept[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] = False
    return track[kept]


def played_once(track: Sound) -> Sound:
    """The first round of a track that is a loop; any other track whole."""
    if len(track) < 2 * SHORTEST_LOOP:
        return track
    opening = np.diff(track[: len(track) // 3])
    matches = _correlations(opening, np.diff(track))
    again = np.flatnonzero(matches[SHORTEST_LOOP:] > SAME_WAVE) + SHORTEST_LOOP
    for period in again[:1]:
        period += matches[period : period + STEP].argmax()
        # A beep that comes twice, with speech after it, makes no loop.
        first, second = np.diff(track[:-period]), np.diff(track[period:])
        if first @ second > SAME_WAVE * np.linalg.norm(first) * np.linalg.norm(second):
            return track[:period]
    return track


def held_notes(sound: Sound) -> float:
    """How alike the harmonics are 0.2 s apart: under 0.1 for most speech, and 0.5 for music."""
    if len(sound) < NOTE_FRAME + NOTE_STEPS * NOTE_STEP:
        return 0.0
    pattern = harmonics(sound, NOTE_FRAME, NOTE_STEP, NOTE_BINS)
    pattern /= np.linalg.norm(pattern, axis=1, keepdims=True) + 1e-6
    return float((pattern[NOTE_STEPS:] * pattern[:-NOTE_STEPS]).sum(axis=1).mean())


def treble(sound: Sound) -> float:
    """In dB: how loud its top octave gets, against how loud the whole does."""
    powers = spectra(sound)
    top, whole = (np.percentile(levels(part), 95) for part in (powers[:, TREBLE_BINS], powers))
    return float(top - whole)


def attack(sound: Sound) -> float:
    """The skew of its bands' changes of level. Speech starts faster than it dies away, so this is
    above 0 unless it is played backwards. Noise has 0."""
    bands = np.add.reduceat(sizes(sound, ATTACK_FRAME, ATTACK_STEP) ** 2, ATTACK_BANDS, axis=1)
    level = np.log(bands + 1e-3 * np.percentile(bands, 95, axis=0) + 1e-12)
    changes = level[2:] - level[:-2]
    return float(np.mean(changes**3) / (np.mean(changes**2) ** 1.5 + 1e-12))


def _without_gaps(track: Sound) -> Sound:
    """The network takes even 30 ms of zeros for proof of a clean recording."""
    powers = np.pad(track, (0, -len(track) % GAP), "reflect").reshape(-1, GAP).var(axis=1)
    kept = powers >= np.sort(powers)[-LOUD_GAPS:][0] / 10 ** (GAP_BELOW_DB / 10)
    return track[np.repeat(kept, GAP)[: len(track)]]


def _correlations(piece: Sound, whole: Sound) -> NDArray[np.float64]:
    """Of the piece with each stretch of the whole. Differences are passed, so that no hum leads."""
    size = 1 << len(whole).bit_length()
    spectrum = (
        np.fft.rfft(whole.astype(float), size) * np.fft.rfft(piece.astype(float), size).conj()
    )
    sums = np.append(0, np.cumsum(np.square(whole, dtype=float)))
    energies = np.maximum(sums[len(piece) :] - sums[: len(sums) - len(piece)], 0)
    return np.fft.irfft(spectrum)[: len(energies)] / np.sqrt(energies * (piece @ piece) + 1e-12)
