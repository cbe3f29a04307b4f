"""Prints the score of each distinct track under each change; null where nothing can be heard."""

import json
import sys

import numpy as np

from metric_tools.audiobox.tool import load, score_heard
from metric_tools.contract import Options
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.media.loudness import is_audible
from metric_tools.serving.spec import tool_spec


def gain(track, decibels):
    return track * 10 ** (decibels / 20)


def hiss(track, decibels_below):
    spread = gain(track.std(), -decibels_below)
    return track + np.random.default_rng(0).normal(0, spread, len(track))


def clipped(track, ceiling):
    cut = track.clip(-ceiling * track.std(), ceiling * track.std())
    return cut * track.std() / cut.std()


def muted(track, share, rest=0):
    return np.where(np.arange(len(track)) < (1 - share) * len(track), track, rest)


def changes(track):
    return {
        "as it is": track,
        "hiss 18 dB below": hiss(track, 18),
        "hiss 6 dB below": hiss(track, 6),
        "clipped at 0.7 RMS": clipped(track, 0.7),
        "last quarter muted": muted(track, 0.25),
        "last three quarters muted": muted(track, 0.75),
        "last three quarters 30 dB quieter": muted(track, 0.75, gain(track, -30)),
        **{f"{decibels} dB quieter": gain(track, -decibels) for decibels in (6, 30, 50, 80)},
        "inverted": -track,
    }


def score(track):
    stored = (track * 2**15).round().clip(-(2**15), 2**15 - 1).astype(np.float32) / 2**15
    if not is_audible(stored):
        return None
    return score_heard(network, stored, len(stored) / SAMPLE_RATE)[0]


network = load(Options(models=tool_spec("audiobox").models))
tracks = {track.tobytes(): track for track in map(read_sound, sys.argv[1:])}.values()
print(json.dumps([{name: score(new) for name, new in changes(t).items()} for t in tracks]))
