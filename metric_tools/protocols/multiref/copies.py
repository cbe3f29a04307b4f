"""Finds a copy of a reference where words cannot: it says the asked line, or lies under a voice.

Two patterns of the spectrogram are sought, at any speed and either way round. Nobody says a line
twice in just the same rhythm, which shows in its broad shape whatever is done to the pitch. And
nobody repeats the path of each harmonic, which shows in a moment and through other sound.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.media import SAMPLE_RATE
from metric_tools.protocols.multiref.spectrogram import nearby, sizes
from metric_tools.protocols.multiref.timing import Times, length, merged, pieces, within

Pattern = NDArray[np.float32]  # (frames, bands or bins)

STEP = 320  # samples
MAX_PAUSE_SEC = 0.3  # within a phrase
# Of the loudest sound nearby, and of the loudest of all. What is softer is lost to noise or codecs.
FLOOR, LEAST_FLOOR, NEARBY_FRAMES = 0.015, 0.002, 61

SHAPE_FRAME, SHAPE_SMOOTH_FRAMES, SHAPE_PIECE_SEC = 512, 15, 2.0
BAND_EDGES = np.array([3, 10, 16, 24, 34, 48, 66, 92, 128, 176])  # in bins: 100-5500 Hz
SHAPE_RATES = 1.02 ** np.arange(-25, 26)  # from 0.6 to 1.6 times the speed
# The longer the speech, the less like a recording it is by chance. Briefer speech is not compared.
LENGTHS_SEC, MIN_CORRELATIONS = (0.8, 2.0), (0.87, 0.75)

HARMONICS_FRAME, HARMONICS_PIECE_SEC = 768, 1.0
BINS = np.arange(5, 130)  # 100-2700 Hz
SMOOTH_BINS, SMOOTH_FRAMES = 7, 9
MAX_PATTERN = 0.1  # so that no single loud onset decides
PITCHES = 1.012 ** np.arange(-16, 17)  # 3 semitones either way
HARMONICS_RATES = 1.05 ** np.arange(-14, 15)  # from half to twice the speed
# Chance gives a piece about 0.9. A copy is sure from this mean of one, two or three pieces that are
# played in one way, and less is then needed of any piece.
SURE_MATCHES, LIKELY_MATCH = np.array([2.1, 1.6, 1.35]), 1.15
MOST_OF_PHRASE = 0.5  # if so much is a copy, the rest is one that was missed


@dataclass(frozen=True)
class Fingerprint:
    shape: Pattern
    harmonics: Pattern


def fingerprint(samples: NDArray[np.float32]) -> Fingerprint:
    powers = np.square(sizes(samples, SHAPE_FRAME, STEP, centred=True)[:, : BAND_EDGES[-1]])
    shape = _levels(np.sqrt(np.add.reduceat(powers, BAND_EDGES[:-1], axis=1)))
    shape -= nearby(shape, SHAPE_SMOOTH_FRAMES, axis=0).mean(axis=-1)

    harmonics = _levels(
        sizes(samples, HARMONICS_FRAME, STEP, centred=True)[:, : int(BINS[-1] * PITCHES[-1]) + 2]
    )
    harmonics -= nearby(harmonics, SMOOTH_BINS, axis=1).mean(axis=-1)  # the timbre
    harmonics -= nearby(harmonics, SMOOTH_FRAMES, axis=0).mean(axis=-1)  # all that is steady
    return Fingerprint(shape, harmonics.clip(-MAX_PATTERN, MAX_PATTERN))


def copies(
    sound: NDArray[np.float32], speech: Sequence[Times], references: Sequence[Fingerprint]
) -> list[Times]:
    """The parts of that speech in which a part of a reference plays."""
    ours = fingerprint(sound)
    phrases = within(merged(speech, MAX_PAUSE_SEC), [(0, len(sound) / SAMPLE_RATE)])
    found = merged(
        times
        for reference in references
        for times in (
            *_by_shape(ours.shape, phrases, reference.shape),
            *_by_harmonics(ours.harmonics, phrases, reference.harmonics),
        )
    )
    mostly = [p for p in phrases if length(within([p], found)) >= MOST_OF_PHRASE * length([p])]
    return merged([*found, *mostly])


def _by_shape(ours: Pattern, phrases: Sequence[Times], reference: Pattern) -> list[Times]:
    def correlation(times: Times) -> float:
        piece = _part(ours, times)
        match = _matches(piece[:, np.newaxis], reference, SHAPE_RATES).max()
        return float(match / np.sqrt(np.square(piece).sum() + 1))

    found = []
    for start, end in phrases:
        if end - start >= LENGTHS_SEC[0]:
            parts = {piece: correlation(piece) for piece in pieces([(start, end)], SHAPE_PIECE_SEC)}
            if fmean(parts.values()) >= np.interp(end - start, LENGTHS_SEC, MIN_CORRELATIONS):
                found.append((start, end))
            found += [piece for piece, alike in parts.items() if alike >= MIN_CORRELATIONS[0]]
    return found


def _by_harmonics(ours: Pattern, phrases: Sequence[Times], reference: Pattern) -> list[Times]:
    below, share = np.divmod(np.outer(PITCHES, BINS).astype(np.float32), 1)
    lower = below.astype(int)

    def match(times: Times) -> NDArray[np.float32]:
        piece = _part(ours, times)
        at_pitches = piece[:, lower] * (1 - share) + piece[:, lower + 1] * share
        return _matches(at_pitches, reference[:, BINS], HARMONICS_RATES)

    parts = pieces(phrases, HARMONICS_PIECE_SEC)
    matches = np.array([match(part) for part in parts])
    ranked = -np.sort(-matches, axis=0)[: len(SURE_MATCHES)]
    if not any(ranked[: n + 1].mean(axis=0).max() >= SURE_MATCHES[n] for n in range(len(ranked))):
        return []
    return [part for part, ways in zip(parts, matches, strict=True) if ways.max() >= LIKELY_MATCH]


def _matches(
    variants: NDArray[np.float32], reference: Pattern, rates: NDArray[np.floating]
) -> NDArray[np.float32]:
    """For each way to play a piece, its greatest product with a part of unit length.

    The piece is (frames, variants, bins). A way is a rate, a direction and a variant.
    """
    frames, best = len(variants), []
    reference = np.pad(reference, ((frames, frames), (0, 0)))
    products = np.tensordot(variants, reference, (2, 1))
    powers = np.square(reference).sum(axis=1)
    for rate in rates:
        shifts = np.rint(np.arange(frames) * rate).astype(int)
        places = len(reference) - shifts[-1]
        # The 1 keeps a pattern as faint as rounding errors from matching another.
        norms = np.sqrt(sliding_window_view(powers, places)[shifts].sum(axis=0) + 1)
        shifted = sliding_window_view(products, places, axis=2)
        for order in (shifts, shifts[::-1]):
            sums = shifted[np.arange(frames), :, order].sum(axis=0)
            best.append((sums / norms).max(axis=1))
    return np.concatenate(best)


def _levels(bins: Pattern) -> Pattern:
    floor = FLOOR * nearby(bins.max(axis=1), NEARBY_FRAMES, axis=0).max(axis=-1, keepdims=True)
    return np.log(bins + np.maximum(floor, LEAST_FLOOR * bins.max()) + np.finfo(np.float32).tiny)


def _part(pattern: Pattern, times: Times) -> Pattern:
    start, end = (int(time * SAMPLE_RATE / STEP) for time in times)
    return pattern[start : max(end, start + 1)]
