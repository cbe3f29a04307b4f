"""Edits of a sound. Each takes the track under a stretch of picture, and that stretch's seconds."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import av
import av.filter
import numpy as np

from metric_tools.media.sound import Soundtrack
from multiref_compass.probe import sound_changes

CHORD = (1, 5 / 4, 3 / 2)  # of the lowest tone's frequency
TONES_RMS = 0.1


def hiss(track: Soundtrack, seconds: float, below: float) -> Soundtrack:
    return sound_changes.hiss(sound_changes.Take(track, seconds, np.random.default_rng(0)), below)


def hum(track: Soundtrack, seconds: float, hertz: float, below: float) -> Soundtrack:
    chord = tones(track, seconds, hertz).samples * (track.rms / TONES_RMS * 10 ** (-below / 20))
    return track.having(lasting(track, seconds).samples + chord)


def tones(track: Soundtrack, seconds: float, hertz: float) -> Soundtrack:
    turns = 2 * np.pi * hertz * np.arange(round(seconds * track.rate)) / track.rate
    chord = np.sin(np.outer(CHORD, turns)).sum(0) * TONES_RMS / np.sqrt(len(CHORD) / 2)
    return track.having(np.tile(chord, (len(track.samples), 1)))


def replay(track: Soundtrack, seconds: float, voices: Sequence[Soundtrack]) -> Soundtrack:
    """Each reference voice in turn, cut or looped to an equal share of the time."""
    turns = np.array_split(np.arange(round(seconds * track.rate)), len(voices))
    parts = (
        np.resize(_filtered(voice, ("aresample", str(track.rate))).samples.mean(0), len(turn))
        for voice, turn in zip(voices, turns, strict=True)
    )
    return track.having(np.tile(np.concatenate(list(parts)), (len(track.samples), 1)))


def reverse(track: Soundtrack, _: float) -> Soundtrack:
    return track.having(track.samples[:, ::-1])


def speed(track: Soundtrack, _: float, rate: float) -> Soundtrack:
    """At its own pitch."""
    return lasting(_filtered(track, ("atempo", str(rate))), _seconds(track) / rate)


def tempo(track: Soundtrack, seconds: float, rate: float) -> Soundtrack:
    """As `speed`, but cut or padded to the length that it had, since the picture stays."""
    return lasting(speed(track, seconds, rate), _seconds(track))


def tape(track: Soundtrack, _: float, rate: float) -> Soundtrack:
    """Faster and higher, or slower and lower."""
    return lasting(_filtered(track, *_resampled(track, rate)), _seconds(track))


def pitch(track: Soundtrack, _: float, semitones: float) -> Soundtrack:
    rate = 2 ** (semitones / 12)
    shifted = _filtered(track, *_resampled(track, rate), ("atempo", str(1 / rate)))
    return lasting(shifted, _seconds(track))


def echo(track: Soundtrack, _: float, delay: float, level: float) -> Soundtrack:
    late = np.pad(track.samples, ((0, 0), (round(delay * track.rate), 0)))
    return track.having((track.samples + level * late[:, : track.samples.shape[1]]) / (1 + level))


def muffle(track: Soundtrack, _: float, hertz: float) -> Soundtrack:
    return _filtered(track, ("lowpass", f"f={hertz}"))


def overdrive(track: Soundtrack, _: float, decibels: float) -> Soundtrack:
    """Its peaks are flattened by about this much."""
    ceiling = np.abs(track.samples).max() * 10 ** (-decibels / 20) or 1
    return track.having(ceiling * np.tanh(track.samples / ceiling))


def crush(track: Soundtrack, _: float, bits: float) -> Soundtrack:
    step = np.abs(track.samples).max() / 2 ** (bits - 1) or 1
    return track.having(np.rint(track.samples / step) * step)


def tremolo(track: Soundtrack, _: float, hertz: float, depth: float) -> Soundtrack:
    return _filtered(track, ("tremolo", f"f={hertz}:d={depth}"))


def trim(track: Soundtrack, seconds: float, keep: float, at: float) -> Soundtrack:
    start = at * (1 - keep) * seconds
    return between(track, start, start + keep * seconds)


def between(track: Soundtrack, start: float, end: float) -> Soundtrack:
    return track.having(track.samples[:, round(start * track.rate) : round(end * track.rate)])


def lasting(track: Soundtrack, seconds: float) -> Soundtrack:
    """Cut, or padded with silence."""
    kept = between(track, 0, seconds).samples
    return track.having(np.pad(kept, ((0, 0), (0, round(seconds * track.rate) - kept.shape[1]))))


def _seconds(track: Soundtrack) -> float:
    return float(track.samples.shape[1] / track.rate)


def _resampled(track: Soundtrack, rate: float) -> list[tuple[str, str]]:
    return [("asetrate", str(round(track.rate * rate))), ("aresample", str(track.rate))]


def _filtered(track: Soundtrack, *filters: tuple[str, str]) -> Soundtrack:
    """Through FFmpeg's filters. The result is labelled with the track's rate, whatever theirs."""
    channels = len(track.samples)
    graph, layout, tick = av.filter.Graph(), f"{channels}c", Fraction(1, track.rate)
    source = graph.add_abuffer(sample_rate=track.rate, format="flt", layout=layout, time_base=tick)
    nodes = [graph.add(*each) for each in (*filters, ("aformat", "sample_fmts=flt"))]
    graph.link_nodes(source, *nodes, graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(track.samples.T.reshape(1, -1).copy(), "flt", layout)
    frame.sample_rate, frame.pts, frame.time_base = track.rate, 0, tick
    graph.push(frame)
    graph.push(None)
    parts = [np.empty((1, 0), np.float32)]
    with suppress(av.EOFError):
        while True:
            parts.append(np.asarray(graph.pull().to_ndarray(), np.float32))
    return track.having(np.hstack(parts).reshape(-1, channels).T)
