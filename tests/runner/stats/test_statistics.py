"""Seeded simulations of the intervals and tests, and checks against SciPy."""

import numpy as np
import pytest
from scipy import stats

from multiref_compass.stats.intervals import (
    holm,
    interval,
    mean_interval,
    paired_p_values,
    rank_correlation,
    ranks,
    t_interval,
)

LEVELS = np.arange(1.0, 6.0)
SHAPES = {  # the chance of each score from 1 to 5
    "symmetric": [0.1, 0.2, 0.4, 0.2, 0.1],
    "ceiling-heavy": [0.03, 0.02, 0.03, 0.07, 0.85],
    "rare-failure": [0.04, 0, 0, 0.26, 0.7],
    "all-or-nothing": [0.3, 0, 0, 0, 0.7],
}


def ends(intervals):
    return np.array([(found.low, found.high) for found in intervals]).T


@pytest.mark.parametrize("prompts", [30, 100])
@pytest.mark.parametrize("shape", SHAPES)
def test_intervals_cover_the_true_mean_without_needless_width(shape, prompts):
    law = stats.rv_discrete(values=(LEVELS, SHAPES[shape]))
    draws = np.random.default_rng(0).choice(LEVELS, (1000, prompts), p=SHAPES[shape])
    low, high = ends(map(mean_interval, draws))
    assert np.mean((low <= law.mean()) & (law.mean() <= high)) >= 0.93
    width_if_normal = 2 * stats.t.ppf(0.975, prompts - 1) * law.std() / np.sqrt(prompts)
    assert np.mean(high - low) <= 1.2 * width_if_normal


@pytest.mark.parametrize(("deviation", "ratio"), [(0.1, 3.7), (0.3, 1.6), (0.8, 1.1)])
def test_on_tight_scores_the_bounded_interval_is_wider_than_t(deviation, ratio):
    draws = np.random.default_rng(0).normal(3, deviation, (200, 50)).clip(1, 5)
    bounded, t = (np.diff(ends(map(f, draws)), axis=0).mean() for f in (mean_interval, t_interval))
    assert bounded / t == pytest.approx(ratio, abs=0.05)


def test_the_simulation_would_catch_a_plain_t_interval():
    chances = SHAPES["ceiling-heavy"]
    draws = np.random.default_rng(0).choice(LEVELS, (1000, 30), p=chances)
    reach = stats.t.ppf(0.975, 29) * stats.sem(draws, axis=1)
    assert np.mean(abs(draws.mean(axis=1) - LEVELS @ chances) <= reach) < 0.9


@pytest.mark.parametrize("prompts", [30, 100])
def test_all_or_nothing_scores_are_covered_at_every_success_rate(prompts):
    wins = np.arange(prompts + 1)
    low, high = ends(mean_interval(np.where(np.arange(prompts) < k, 5.0, 1.0)) for k in wins)
    rate = np.linspace(0.001, 0.999, 999)[:, None]
    covered = (low <= 1 + 4 * rate) & (1 + 4 * rate <= high)
    assert (stats.binom.pmf(wins, prompts, rate) * covered).sum(axis=1).min() >= 0.93


def test_an_interval_matches_the_resampling_that_it_stands_for():
    random = np.random.default_rng(0)
    scores = random.choice(LEVELS, 40, p=SHAPES["ceiling-heavy"])
    weights = random.dirichlet([1] * 40 + [0.75], 50_000)
    found = mean_interval(scores)
    assert found.low == pytest.approx(np.quantile(weights @ [*scores, 1], 0.025), abs=0.02)
    assert found.high == pytest.approx(np.quantile(weights @ [*scores, 5], 0.975), abs=0.02)


@pytest.mark.parametrize("prompts", [1, 2, 30, 5000])
@pytest.mark.parametrize("score", [1.0, 1 + 1e-12, 3.3, 5.0])
def test_constant_scores_never_give_zero_width(score, prompts):
    found = mean_interval(np.full(prompts, score))
    assert 1 <= found.low <= score <= found.high <= 5
    assert found.high - found.low > 3 / prompts


@pytest.mark.parametrize("shared_part", [0.0, 0.9])
def test_a_group_interval_allows_for_correlated_metrics_and_missing_rows(shared_part):
    random = np.random.default_rng(0)
    common, own = random.uniform(-2, 2, (600, 1, 60)), random.uniform(-2, 2, (600, 3, 60))
    tables = 3 + shared_part * common + (1 - shared_part) * own
    tables[:, 2, 30:] = np.nan
    low, high = ends(map(mean_interval, tables))
    assert np.mean((low <= 3) & (high >= 3)) >= 0.93
    assert np.mean(high - low) <= 1.4 * 2 * 1.96 * np.nanmean(tables, axis=2).mean(axis=1).std()


def test_both_intervals_of_a_worked_example():
    differences = np.array([0.05, -0.05, 0, -0.1, np.nan, 0.05, 0, -0.05, 0.02])
    found = ends(interval(differences, test, -4, 4) for test in ("t", "bounded")).T
    assert found.round(6).tolist() == [[-0.054238, 0.034238], [-1.284153, 1.255023]]


def test_the_t_interval_equals_scipy_and_pairs_the_metrics_of_a_group():
    table = np.random.default_rng(0).uniform(2, 4, (3, 12))
    expected = stats.ttest_1samp(table.mean(axis=0), 0).confidence_interval(0.99)
    assert ends([t_interval(table, alpha=0.01)]).ravel() == pytest.approx(expected)


def test_thirty_fives_leave_room_for_a_tenth_to_be_ones():
    assert ends([mean_interval(np.full(30, 5.0))]).round(2).ravel().tolist() == [4.6, 5]


def test_too_few_prompts_give_no_interval():
    assert interval(np.array([3, np.nan]), "t") is None
    assert interval(np.array([np.nan]), "bounded") is interval(np.array([]), "bounded") is None


def differences_found(scores):
    first, second = np.triu_indices(len(scores), 1)
    return holm(paired_p_values(scores[first] - scores[second])) < 0.05


@pytest.mark.parametrize("prompts", [30, 100, 350])
@pytest.mark.parametrize("shape", SHAPES)
def test_eight_equal_models_rarely_differ(shape, prompts):
    random = np.random.default_rng(0)
    runs = random.choice(LEVELS, (1000, 8, prompts), p=SHAPES[shape])
    runs[random.random(runs.shape) < 0.1] = np.nan
    assert np.mean([differences_found(run).any() for run in runs]) <= 0.05


def test_pairing_finds_a_small_steady_lead_among_prompts_of_mixed_difficulty():
    random = np.random.default_rng(0)
    scores = random.uniform(2, 4, 100) + random.normal(0, 0.15, (8, 100))
    scores[0] += 0.15
    assert differences_found(scores).tolist() == [True] * 7 + [False] * 21


def test_p_values_are_close_to_the_permutation_test():
    differences = np.random.default_rng(1).normal(0.3, 1, (4, 60))
    exact = stats.permutation_test(
        (differences,), np.mean, permutation_type="samples", axis=1, rng=0, n_resamples=20_000
    )
    assert paired_p_values(differences) == pytest.approx(exact.pvalue, abs=0.012)


def test_a_few_wins_no_wins_and_no_shared_prompts_show_nothing():
    differences = np.array([[4.0] * 5, [0.0] * 5, [1e-15] * 5, [np.nan] * 5])
    assert paired_p_values(differences).tolist() == [2 / 32, 1, 1, 1]


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_means_that_agree_to_six_decimals_share_a_rank():
    assert ranks([4.0, None, 4.5, 4.0000001, 3.0]) == [2, None, 1, 2, 4]


def test_rank_correlation_equals_scipy_on_tied_ratings():
    random = np.random.default_rng(0)
    first = random.choice(LEVELS, (3, 40))
    second = np.round(first + random.normal(0, 1.5, first.shape))
    second[0, :5] = np.nan
    expected = stats.spearmanr(first.ravel(), second.ravel(), nan_policy="omit").statistic
    assert rank_correlation(first, second)[0] == pytest.approx(expected)


@pytest.mark.tools
def test_the_correlation_interval_allows_for_clips_that_share_a_prompt():
    random = np.random.default_rng(0)

    def rated(prompts):
        quality, bias = random.normal(size=(2, 1, prompts))
        return np.round(
            np.stack([quality, quality + bias]) + random.normal(0, 0.3, (2, 6, prompts))
        )

    truth = stats.spearmanr(*rated(50_000).reshape(2, -1)).statistic
    low, high = ends(rank_correlation(*rated(30))[1] for _ in range(400))
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93
    assert np.mean(high - low) < 0.55
