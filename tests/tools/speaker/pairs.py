"""Compares every pair of the recordings in data/speakers, which has one folder a speaker."""

from itertools import combinations
from pathlib import Path

import numpy as np

from tests.workers import run_script


def pair_cosines(venv, data, encoder):
    """The cosines of the pairs by one speaker, and of the pairs by two."""
    paths = sorted((data / "speakers").glob("*/*.flac"))
    script = Path(__file__).with_name("embeddings.py")
    embeddings = run_script(venv, "speaker", script, encoder, *paths, folders=[data])
    same, other = [], []
    for (a, first), (b, second) in combinations(zip(paths, embeddings, strict=True), 2):
        (same if a.parent == b.parent else other).append(np.dot(first, second))
    return np.array(same), np.array(other)


def auc(same, other):
    return float(np.mean(same[:, None] > other))
