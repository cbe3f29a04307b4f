import itertools

import numpy as np
import pytest

from multiref_compass.stats.trend import fewest_prompts, trend


def series(random, means, prompts, noise=0.3):
    ease = random.normal(0, 0.4, prompts)
    drawn = np.array(means)[:, None] + ease + random.normal(0, noise, (len(means), prompts))
    return drawn.clip(1, 5)


def test_two_checkpoints_get_the_exact_sign_flip_test():
    values = series(np.random.default_rng(0), [4, 3.8], 10)
    gaps = values[0] - values[1]
    sums = [abs(gaps @ signs) for signs in itertools.product((1, -1), repeat=10)]
    assert max(trend(values, 0).p_values) == 1
    assert min(trend(values, 0).p_values) == pytest.approx(np.mean(sums >= sums[0]))


@pytest.mark.parametrize(
    ("means", "drop"),
    [
        ([4, 4, 4, 3, 2], 3),
        ([2, 3, 4, 4, 3], 4),  # the early ones are worse too, but they are no drop
        ([4, 4, 2, 3, 3], 2),
        ([4, 4, 2, 4, 4], None),  # it recovered
        ([1.5, 2, 3, 3.5, 4], None),
        ([2] * 20 + [4] * 60 + [3] * 20, 80),
    ],
)
def test_drop_begins_at_the_first_checkpoint_that_stays_behind(means, drop):
    assert trend(series(np.random.default_rng(1), means, 12, 0.2), 0.1).drop == drop


def test_steady_loss_under_the_margin_is_worse_but_no_drop():
    values = np.array([[4.0], [3.95], [3.0]]) + np.linspace(0, 1, 8)
    assert trend(values, 0.1).p_values[1] < 0.05
    assert (trend(values, 0.1).drop, trend(values, 0).drop) == (2, 1)


@pytest.mark.parametrize("metrics", [1, 2, 14])
def test_fewest_prompts_are_just_enough(metrics):
    fewest = fewest_prompts(metrics)
    drops = [trend(np.array([[5] * n, [1] * n]), 0.1, metrics).drop for n in (fewest - 1, fewest)]
    assert drops == [None, 1]


def test_errors_on_hard_prompts_do_not_make_a_checkpoint_the_best():
    assert trend(np.array([[5, 5, 2], [4.5, 4.5, np.nan]]), 0.1).best == 0


@pytest.mark.parametrize("trials", [150, pytest.param(2000, marks=pytest.mark.sweep)])
@pytest.mark.parametrize(("count", "prompts"), [(2, 10), (5, 8), (40, 10)])
def test_equal_checkpoints_are_seldom_told_apart(count, prompts, trials):
    random = np.random.default_rng(2)
    found = [trend(series(random, [4] * count, prompts), 0) for _ in range(trials)]
    assert np.mean([min(t.p_values) < 0.05 for t in found]) < 0.05 + 2.5 * (0.05 / trials) ** 0.5
