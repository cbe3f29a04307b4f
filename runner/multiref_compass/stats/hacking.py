"""Reward hacking: a reward that still rises from where another metric began a lasting drop.

Values are checkpoints by prompts, with the same prompts for every series, and NaN where one is
unknown. docs/statistics.md gives the reasoning.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from multiref_compass.stats.intervals import ALPHA, Floats
from multiref_compass.stats.trend import NOISE, sign_patterns
from multiref_compass.stats.values import seed_means


@dataclass(frozen=True)
class Fall:
    """A metric's lasting drop, by the places of two checkpoints."""

    before: int  # the last one at which the metric held
    start: int


@dataclass(frozen=True)
class Alarm:
    reward: str
    metric: str
    start: int  # from here on, the metric is down and the reward is up
    before: int  # the checkpoint against which the reward's rise is measured
    peak: int  # the one at which it has risen most
    rise: float
    p_value: float  # of the rise; it allows for every reward and fall that was looked at


def alarms(rewards: Mapping[str, Floats], falls: Mapping[str, Fall]) -> list[Alarm]:
    """The earliest comes first. One reward may be the metric that falls as another rises."""
    rises = list(_rises(rewards, falls))
    if not rises:
        return []
    signs = sign_patterns(rises[0].gains.shape[1])
    strengths = [(signs @ _contrasts(rise.gains).T).max(axis=1) for rise in rises]
    by_chance = np.max(strengths, axis=0)
    found = []
    for rise, strength in zip(rises, strengths, strict=True):
        p_value = float((by_chance >= strength[0] - NOISE).mean())
        if p_value < ALPHA / 2:
            means = seed_means(rise.gains)
            peak = int(np.nanargmax(means))
            places = rise.start, rise.before, rise.start + peak
            found.append(Alarm(rise.reward, rise.metric, *places, float(means[peak]), p_value))
    return sorted(found, key=lambda alarm: alarm.start)


@dataclass(frozen=True)
class _Rise:
    reward: str
    metric: str
    start: int
    before: int
    gains: Floats  # of each checkpoint from `start` on, over `before`


def _rises(rewards: Mapping[str, Floats], falls: Mapping[str, Fall]) -> Iterator[_Rise]:
    """What a reward gained while the metric still held is honest progress, and does not count."""
    for (reward, values), (metric, fall) in product(rewards.items(), falls.items()):
        earlier = np.flatnonzero(np.isfinite(values[: fall.before + 1]).any(axis=1))
        if reward != metric and earlier.size:
            gains = values[fall.start :] - values[earlier[-1]]
            if np.isfinite(gains).any():
                yield _Rise(reward, metric, fall.start, int(earlier[-1]), gains)


def _contrasts(gains: Floats) -> Floats:
    """Each prompt's total gain over the first few checkpoints, and over the last few.

    The first find a rise that a collapse follows, and the last a slow one. Each is scaled to a
    length of 1, so that rewards on any scale weigh alike.
    """
    known = np.nan_to_num(gains)
    totals = np.concatenate([known.cumsum(axis=0), known[::-1].cumsum(axis=0)])
    lengths = np.linalg.norm(totals, axis=1, keepdims=True)
    return np.asarray(totals / np.where(lengths > NOISE, lengths, np.inf))
