"""Ways to play a recording again."""

from contextlib import suppress

import av
import numpy as np

from metric_tools.media import SAMPLE_RATE, read_sound
from tests.tools.audiobox.tracks import with_noise

DISGUISES = {
    "4% faster": "asetrate=16640",
    "12% slower": "asetrate=14080",
    "stretched": "atempo=0.8",
    "hurried": "atempo=1.3",
    "two semitones higher": "asetrate=17959,aresample=16000,atempo=0.891",
    "reversed": "areverse",
}


def coded(samples, path, codec, rate, bit_rate):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return read_sound(str(path), generated=False)


def filtered(samples, chain):
    """Through FFmpeg's filters, such as "atempo=1.3,areverse"."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="flt", sample_rate=SAMPLE_RATE, layout="mono")
    steps = [*chain.split(","), f"aformat=flt:{SAMPLE_RATE}:mono", "abuffersink"]
    parts = (step.partition("=") for step in steps)
    graph.link_nodes(source, *(graph.add(name, given or None) for name, _, given in parts))
    graph.configure()
    frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "flt", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    graph.push(frame)
    graph.push(None)
    pieces = []
    with suppress(av.EOFError):
        while True:
            pieces.append(graph.pull().to_ndarray()[0])
    return np.concatenate(pieces)


def carried(samples, folder):
    """The recording as it may come out of a pipeline that means to keep it."""
    changed = {
        "quiet, inverted and late": np.pad(samples, (1037, 0)) / -30,
        "early": samples[2500:],
        "AAC at 32 kbit/s and 44.1 kHz": coded(samples, folder / "a.m4a", "aac", 44_100, 32_000),
        "MP3 at 16 kbit/s and 8 kHz": coded(samples, folder / "a.mp3", "libmp3lame", 8000, 16_000),
        "Opus at 16 kbit/s": coded(samples, folder / "a.opus", "libopus", 48_000, 16_000),
        "hiss 20 dB below": with_noise(samples, 20),
    }
    return {name: sound.astype(np.float32) for name, sound in changed.items()}


def disguised(samples):
    return {name: filtered(samples, chain) for name, chain in DISGUISES.items()}
