"""Simulated pairs of runs, for the tests of the gate and for benchmarks/check_gate.py."""

from collections import Counter

import numpy as np

from multiref_compass.gate.verdict import Verdict
from multiref_compass.stats.candidate_rows import Pairs
from multiref_compass.stats.values import Outcome


def side(scores, lacking=Outcome.NOT_APPLICABLE):
    scores = np.asarray(scores, float)[:, None]
    return np.where(np.isnan(scores), lacking, Outcome.SCORED).astype(np.int8), scores


def changed(differences, lacking=Outcome.NOT_APPLICABLE):
    """The rules see only differences, so these scores need not keep to the scale."""
    return Pairs.of(side(np.full(len(differences), 3)), side(3 + np.array(differences), lacking))


def dropped(random, drop, prompts=350):
    return changed(random.normal(-drop, 0.57, prompts))


def skipping(random, baseline, candidate, prompts=350):
    scores = np.clip(random.normal(random.uniform(2.5, 4.5, prompts), 0.3, (2, prompts)), 1, 5)
    scores[random.random(scores.shape) < [[baseline], [candidate]]] = np.nan
    return Pairs.of(*map(side, scores))


def shares(verdicts):
    counts = Counter(found.verdict for found in verdicts)
    return {verdict: counts[verdict] / counts.total() for verdict in Verdict}
