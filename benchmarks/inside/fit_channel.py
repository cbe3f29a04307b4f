"""Runs in the speaker tool's environment, and fits the numbers of speaker/channel.json.

Its argument is the folder of test data. The voices are the 24 LibriSpeech readers of `strangers`
(Vassil Panayotov, CC BY 4.0), and the noises are from ESC-10 (Karol Piczak, CC BY 3.0).
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from scipy.signal import fftconvolve, resample_poly

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.models.speech import SpeechDetector
from metric_tools.speaker.encoders import GE2E, excerpt

RATES = (44, 50, 57)  # in fiftieths: each reader is also a higher and a lower voice
CLEAN, ONCE, TWICE = 12, 26, 6  # excerpts of each voice, by how often they are damaged
NUISANCES, VOICE_RIDGE, DAMAGE_RIDGE = 64, 0.001, 0.003
draw = np.random.default_rng(0)


def over(speech, sound):
    sound = np.resize(sound, len(speech))
    return speech + sound * speech.std() / (sound.std() + 1e-6) * 10 ** (-draw.uniform(3, 22) / 20)


def shaped(sound, gains):
    spectrum = np.fft.rfft(sound)
    hertz = np.linspace(1, SAMPLE_RATE / 2, len(spectrum))
    return np.fft.irfft(spectrum * gains(hertz), len(sound))


def band(hertz):
    tilt = np.interp(np.log(hertz), np.log([100, 300, 900, 2500, 7000]), draw.normal(0, 7, 5))
    edges = (1 + (hertz / draw.uniform(1500, 8000)) ** 8) * (
        1 + (draw.uniform(20, 350) / hertz) ** 8
    )
    return 10 ** (tilt / 20) / np.sqrt(edges)


def damaged(speech, noises):
    times = np.arange(len(speech)) / SAMPLE_RATE
    match draw.integers(7):
        case 0:
            hiss = draw.normal(size=len(speech))
            return over(speech, shaped(hiss, lambda hertz: hertz.clip(80) ** -draw.random()))
        case 1:
            return over(speech, noises[draw.integers(len(noises))])
        case 2:
            notes = np.exp(draw.uniform(4, 7.3, (3, 1)))
            return over(speech, np.sin(2 * np.pi * notes * times).sum(0))
        case 3 | 4:
            return shaped(speech, band)
        case 5:
            tail = np.exp(-times[: SAMPLE_RATE // 2] * draw.uniform(8, 30))
            room = draw.normal(0, draw.uniform(0.01, 0.05), len(tail)) * tail
            return speech + fftconvolve(speech, room)[: len(speech)]
    ceiling = speech.std() * draw.uniform(0.7, 3)
    return speech.clip(-ceiling, ceiling)


def embeddings(network, speech, rate, noises):
    """Of one voice, each at its own pitch, pace and level."""
    excerpts = []
    for times in [0] * CLEAN + [1] * ONCE + [2] * TWICE:
        sound = resample_poly(speech, rate + draw.integers(-3, 4), 50)
        for _ in range(times):
            sound = damaged(sound, noises)
        frames, _ = network.frames(torch.from_numpy(sound).float())
        pace, level = np.exp(draw.uniform(-1, 1, 2) * [0.45, 1])
        excerpts.append(excerpt(frames, draw.uniform(0, len(frames)), pace) * level)
    return network.embed(torch.stack(excerpts)).double().numpy()


def examples(data):
    """(voices, excerpts, width)."""
    readers, noises = (
        [read_sound(str(path), generated=False) for path in sorted(data.glob(pattern))]
        for pattern in ("strangers/*.flac", "sounds/clips/1-*")
    )
    network, detector = GE2E(), SpeechDetector()
    speeches = [np.concatenate([s.of(sound) for s in detector.find(sound)]) for sound in readers]
    return np.array([embeddings(network, s, rate, noises) for s in speeches for rate in RATES])


def fit(voices):
    """Whitens what varies within a voice, and regresses damage on the embedding."""
    mean = voices.mean((0, 1))
    within = np.concatenate(voices - voices.mean(1, keepdims=True))
    sizes, directions = np.linalg.eigh(within.T @ within / len(within))
    removed = 1 - np.sqrt(VOICE_RIDGE / (sizes + VOICE_RIDGE))
    nuisances = (directions * np.sqrt(removed.clip(0))).T[: -NUISANCES - 1 : -1]

    centred = np.concatenate(voices - mean)
    is_damaged = np.tile(np.arange(voices.shape[1]) >= CLEAN, len(voices))
    spread = centred.T @ centred / len(centred) + DAMAGE_RIDGE * np.eye(len(mean))
    weights = np.linalg.solve(spread, centred.T @ is_damaged / len(centred))
    cleanest = (voices[:, :CLEAN].mean(1) @ weights).min()
    numbers = {"mean": mean, "damage": np.append(-cleanest, weights), "nuisances": nuisances}
    return {name: (values.round(3) + 0.0).tolist() for name, values in numbers.items()}


if __name__ == "__main__":
    with torch.no_grad():
        print(json.dumps(fit(examples(Path(sys.argv[1]))), separators=(",", ":")))
