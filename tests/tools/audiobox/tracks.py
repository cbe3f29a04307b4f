"""Clips with a chosen sound track, for the tools that only listen."""

import math
from pathlib import Path

import numpy as np

from metric_tools.media import SAMPLE_RATE
from tests.clips import numbered, write_clip

REAL_CLIPS = [
    "t2av/1-ovi.mp4",
    "t2av/1-veo.mp4",
    "t2av/268-wan26.mp4",
    "talking/demo1_video.mp4",
    "talking/demo2_video.mp4",
]


def clip_with(samples, path):
    """Write a .mov whose track is `samples`, uncompressed, or which has none if that is None."""
    frames = numbered(1 if samples is None else math.ceil(np.shape(samples)[-1] / SAMPLE_RATE))
    return Path(write_clip(path, frames, fps=1, sound=samples, sound_codec="pcm_s16le"))


def with_noise(samples, snr_db):
    spread = np.sqrt(np.mean(samples**2)) / 10 ** (snr_db / 20)
    return samples + np.random.default_rng(0).normal(0, spread, len(samples))
