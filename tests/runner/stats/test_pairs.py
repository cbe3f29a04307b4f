"""Seeded simulations of what is said of two models."""

import numpy as np
import pytest

from multiref_compass.stats.paired_tests import PairVerdict, pair_tests
from multiref_compass.stats.values import seed_means

MODELS = list("abcdefgh")
SHOWN = (PairVerdict.BETTER, PairVerdict.WORSE)


def pairs(score, test="bounded"):
    return pair_tests(MODELS[: len(score)], score, test).values()


def share_of(runs, holds):
    return np.mean([any(map(holds, pairs(run))) for run in runs])


def test_eight_equal_models_with_eight_seeds_rarely_differ():
    random = np.random.default_rng(0)
    level = 3 + random.normal(0, 0.35, (1000, 8, 50, 1))
    clips = np.clip(level + random.normal(0, 0.45, (1000, 8, 50, 8)), 1, 5)
    assert share_of(seed_means(clips), lambda pair: pair.distinct) <= 0.05
    as_prompts = clips[:50].reshape(50, 8, -1)
    assert share_of(as_prompts, lambda pair: pair.distinct) > 0.5


@pytest.mark.parametrize("prompts", [40, 100, 350])
def test_winning_often_by_little_and_losing_by_much_is_not_better(prompts):
    falls = np.random.default_rng(0).random((500, prompts)) < 0.05
    runs = np.stack([np.where(falls, 1.1, 3.1), np.full(falls.shape, 3.0)], axis=1)
    found = [pair for run in runs for pair in pairs(run)]
    assert np.mean([pair.verdict in SHOWN for pair in found]) <= 0.05
    assert np.mean([pair.distinct for pair in found]) > 0.05
    if prompts == 40:
        assert np.mean([pair.verdict in SHOWN for run in runs for pair in pairs(run, "t")]) > 0.05


@pytest.mark.parametrize(
    ("prompts", "draws"),
    [(100, 300), *(pytest.param(n, 2000, marks=pytest.mark.sweep) for n in (40, 100, 350))],
)
def test_eight_equal_means_of_two_shapes_are_rarely_called_better(prompts, draws):
    random = np.random.default_rng(0)
    runs = random.normal(4, 0.1, (draws, 8, prompts))
    runs[:, :4] += 0.15 - 3 * (random.random((draws, 4, prompts)) < 0.05)
    assert share_of(np.clip(runs, 1, 5), lambda pair: pair.verdict in SHOWN) <= 0.05


@pytest.mark.parametrize(
    ("prompts", "lead", "test", "verdict"),
    [
        (5, 0.1, "t", PairVerdict.ALIKE),
        (6, 0.1, "t", PairVerdict.BETTER),
        (127, 0.1, "bounded", PairVerdict.DIFFERS),
        (128, 0.1, "bounded", PairVerdict.BETTER),
        (128, -0.1, "bounded", PairVerdict.WORSE),
    ],
)
def test_the_prompts_that_a_constant_lead_needs(prompts, lead, test, verdict):
    [pair] = pairs(np.full((2, prompts), [[3 + lead], [3]]), test)
    assert pair.verdict == verdict


def test_leads_that_are_shown_lighten_the_correction_for_the_rest():
    def closest(*others):
        score = np.array([3.1, 3, *others])[:, None] * np.ones(128)
        return pair_tests(MODELS[: len(score)], score)["a", "b"].verdict

    assert closest(2, 1) == PairVerdict.BETTER
    assert closest(3, 3) == PairVerdict.DIFFERS
