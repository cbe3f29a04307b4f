"""Runs in the whisper tool's environment, and fits the numbers of whisper/overlap.json.

Its argument is the folder of test data. The voices are the 24 LibriSpeech readers of `strangers`
(Vassil Panayotov, CC BY 4.0), and the noises are from ESC-10 (Karol Piczak, CC BY 3.0).
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torchaudio.functional import fftconvolve, resample

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.loudness import levelled
from metric_tools.models.weights import model_folder
from metric_tools.whisper.network import FRAMES_PER_SEC, Network

RECOGNISER = "openai/whisper-base"
WINDOWS, STEP, SHRINKAGE = 36, SAMPLE_RATE // FRAMES_PER_SEC, 0.003
draw = np.random.default_rng(0)


def excerpt(sounds, length):
    sound = np.resize(sounds[draw.integers(len(sounds))], 3 * length + SAMPLE_RATE)
    rate = int(draw.choice([17, 19, 20, 20, 22, 25]))  # in twentieths: lower and higher voices
    sound = resample(torch.from_numpy(sound[draw.integers(SAMPLE_RATE) :]), rate, 20).numpy()
    return levelled(sound[:length])


def is_active(voice):
    powers = np.convolve(np.square(voice).reshape(-1, STEP).mean(1), np.ones(9), "same")
    return powers > 0.01 * powers.max()


def chords(length):
    times = np.arange(length) / SAMPLE_RATE
    notes = 110 * 2 ** (draw.integers(30, size=(3, 20))[:, (times * 2).astype(int)] / 12)
    phases = 2 * np.pi * np.cumsum(notes, axis=1) / SAMPLE_RATE
    return levelled(sum(np.sin(n * phases).sum(0) / n for n in range(1, 9)).astype(np.float32))


def scene(voices, noises):
    """One voice or two, in some room or noise, and the frames in which two are heard."""
    length = STEP * draw.integers(100, 200)
    first, second = np.array_split(draw.permutation(len(voices)), 2)
    sound = excerpt([voices[n] for n in first], length)
    both = np.zeros(length // STEP, bool)
    if draw.random() < 0.45:
        other = excerpt([voices[n] for n in second], length)
        both = is_active(sound) & is_active(other)
        sound = sound + other * 10 ** (draw.uniform(-8, 0) / 20)
    if draw.random() < 0.3:
        echoes = draw.normal(0, 0.03, 8000) * np.exp(-np.arange(8000) / draw.uniform(300, 1500))
        sound = sound + fftconvolve(*map(torch.tensor, (sound, echoes))).numpy()[:length]
    hiss = levelled(draw.normal(size=length).astype(np.float32))
    behind = [excerpt(noises, length), chords(length), hiss, hiss / 100][draw.integers(4)]
    return levelled((sound + behind * 10 ** (draw.uniform(-22, -3) / 20)).astype(np.float32)), both


def examples(data):
    voices, noises = (
        [read_sound(str(path), generated=False) for path in sorted(data.glob(pattern))]
        for pattern in ("strangers/*.flac", "sounds/clips/1-*")
    )
    network = Network(model_folder("whisper", RECOGNISER), torch.device("cpu"))
    for _ in range(WINDOWS):
        scenes = [scene(voices, noises) for _ in range(draw.integers(2, 8))]
        sound, both = map(np.concatenate, zip(*scenes, strict=True))
        with torch.no_grad():
            yield network.encode(sound).states[0, : len(both)], torch.from_numpy(both)


def fit(states, both):
    """Logistic regression."""
    mean, spread = states.mean(0), states.std(0)
    states, line = (states - mean) / spread, torch.zeros(states.shape[1] + 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([line], max_iter=100, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        logits = states @ line[1:] + line[0]
        total = torch.nn.functional.binary_cross_entropy_with_logits(logits, both.float())
        total = total + SHRINKAGE * line[1:].square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    weights = line.detach()[1:] / spread
    return [round(float(n), 5) for n in (line.detach()[0] - weights @ mean, *weights)]


if __name__ == "__main__":
    states, both = map(torch.cat, zip(*examples(Path(sys.argv[1])), strict=True))
    print(json.dumps({RECOGNISER: fit(states, both)}))
