"""Compares every pair of the recordings in data/speakers and data/strangers."""

from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.workers import run_script

SCRIPT = Path(__file__).with_name("embeddings.py")


class Pair(NamedTuple):
    first: str  # a speaker
    second: str
    cosine: float  # less the first's doubt


def recordings(data):
    return [*sorted(data.glob("speakers/*/*.flac")), *sorted(data.glob("strangers/*.flac"))]


def speaker_of(path):
    return path.name.split("-")[0]


def all_pairs(venv, data):
    """By GE2E, of the recordings that have enough speech to be scored."""
    paths = recordings(data)
    embeddings = run_script(venv, "speaker", SCRIPT, "whole", *paths, folders=[data])
    voices = [(speaker_of(p), e) for p, e in zip(paths, embeddings, strict=True) if e]
    return [Pair(a, b, likeness(x, y)) for (a, x), (b, y) in permutations(voices, 2)]


def likeness(clip, reference):
    """Each is an embedding and its doubt."""
    return float(np.dot(clip[0], reference[0]) - clip[1])


def cosines(pairs):
    """Those of the pairs by one speaker, and those of the pairs by two."""
    same = np.array([pair.first == pair.second for pair in pairs])
    values = np.array([pair.cosine for pair in pairs])
    return values[same], values[~same]


def auc(same, other):
    return float(np.mean(same[:, None] > other))
