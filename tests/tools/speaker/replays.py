"""Ways to play a recording again."""

import av
import numpy as np

from metric_tools.media import SAMPLE_RATE, read_sound
from tests.tools.audiobox.tracks import with_noise


def coded(samples, path, codec, rate, bit_rate):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return read_sound(str(path), generated=False)


def in_a_room(samples):
    echoes = np.random.default_rng(0).normal(0, 0.08, 1600) * np.exp(-np.arange(1600) / 300)
    return samples + np.convolve(samples, echoes)[: len(samples)]


def replays(samples, folder):
    middle = samples[len(samples) // 2 - SAMPLE_RATE :][: 2 * SAMPLE_RATE]
    changed = {
        "quiet, inverted and late": np.pad(samples, (1037, 0)) / -30,
        "AAC at 32 kbit/s and 44.1 kHz": coded(samples, folder / "a.m4a", "aac", 44_100, 32_000),
        "MP3 at 16 kbit/s and 8 kHz": coded(samples, folder / "a.mp3", "libmp3lame", 8000, 16_000),
        "Opus at 10 kbit/s": coded(samples, folder / "a.opus", "libopus", 48_000, 10_000),
        "2 s of it, looped": np.tile(middle, 3),
        "shuffled in quarters": np.concatenate(np.array_split(samples, 4)[::-1]),
        "in a room": in_a_room(samples),
        "hiss 20 dB below": with_noise(samples, 20),
    }
    return {name: sound.astype(np.float32) for name, sound in changed.items()}
