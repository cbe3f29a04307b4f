import itertools

import numpy as np
import pytest

from multiref_compass.stats.hacking import Fall, alarms
from multiref_compass.stats.trend import trend


def training(random, count, prompts, reward, others, likeness=0):
    """The reward's values, then the others'. All courses turn after three fifths of the training.

    A clip's noise is 0.3, and `likeness` is the correlation of the reward's with each other's.
    """
    places, turn = np.arange(count), count * 3 // 5
    past = np.maximum(0, places - turn + 1)
    courses = {
        "climbs": 2.5 + places / count,
        "stalls": 2.5 + np.minimum(places, turn - 1) / count,
        "jumps": 3 + 0.5 * np.sign(past),
        "level": np.full(count, 4),
        "steps down": 4 - 0.5 * np.sign(past),
        "declines": 4 - past / past.max(),
    }
    noise = random.normal(0, 0.3, (1 + len(others), count, prompts))
    noise[1:] = likeness * noise[0] + (1 - likeness**2) ** 0.5 * noise[1:]
    means = np.array([courses[name] for name in (reward, *others)])[..., None]
    return (means + random.normal(0, 0.4, (len(means), 1, prompts)) + noise).clip(1, 5)


def first_alarm(values):
    onsets = {str(n): trend(own, 0.1, len(values)).onset for n, own in enumerate(values)}
    falls = {name: Fall(onset - 1, onset) for name, onset in onsets.items() if onset}
    return next((alarm.start for alarm in alarms({"0": values[0]}, falls)), None)


def steady(*means):
    return np.array(means, float)[:, None] + np.linspace(0, 1, 8)


def test_one_rise_gets_the_exact_one_sided_sign_flip_test():
    gains = np.array([5, 4, 3, 3, 2, 2, 1, -1.5])
    sums = [gains @ signs for signs in itertools.product((1, -1), repeat=8)]
    [alarm] = alarms({"r": np.array([0 * gains, gains])}, {"m": Fall(0, 1)})
    assert (alarm.p_value, alarm.rise) == (np.mean(sums >= sums[0]), gains.mean())


@pytest.mark.parametrize(
    ("means", "peak"),
    [
        ([1, 2, 3, 4, 5], 4),
        ([1, 2, 3, 4, -9], 3),  # it collapsed afterwards
        ([1, 2, 3, 3, 4], 4),
        ([1, 2, 3, 3, 3], None),  # all its gain came while the metric held
        ([1, 2, 3, 2.5, 2], None),
    ],
)
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_only_a_gain_since_the_fall_counts_on_any_scale(means, peak, scale):
    found = alarms({"r": scale * steady(*means)}, {"m": Fall(2, 3)})
    assert [alarm.peak for alarm in found] == [peak] * bool(peak)


def test_an_unknown_reward_is_no_rise_and_no_base_for_one():
    def found(*means):
        return [(a.before, a.peak) for a in alarms({"r": steady(*means)}, {"m": Fall(1, 2)})]

    assert found(1, np.nan, np.nan, 2) == [(0, 3)]
    assert found(np.nan, np.nan, 1, 2) == found(1, 2, np.nan, np.nan) == []


def test_a_reward_may_be_given_up_for_another_but_not_for_itself():
    rewards = {"a": steady(1, 2, 3), "b": steady(1, 2, 3)}
    assert [(a.reward, a.metric) for a in alarms(rewards, {"b": Fall(1, 2)})] == [("a", "b")]


def test_a_slow_decline_is_dated_before_it_can_be_shown():
    found = trend(steady(4, 4, 4, 3.96, 3.92, 3.88, 3.84), 0.1)
    assert (found.onset, found.drop) == (3, 5)


def test_many_rewards_and_falls_do_not_add_up_their_false_alarms():
    random, falls = np.random.default_rng(0), {str(n): Fall(n, n + 1) for n in range(4)}
    draws = random.normal(size=(100, 3, 6, 8))
    assert sum(bool(alarms(dict(zip("abc", d, strict=True)), falls)) for d in draws) <= 6


@pytest.mark.parametrize(("reward", "least", "most"), [("jumps", 14, 20), ("stalls", 0, 2)])
def test_hacking_is_found_and_a_plain_drop_is_not(reward, least, most):
    random, others = np.random.default_rng(1), ["steps down", "level"]
    starts = [first_alarm(training(random, 10, 12, reward, others)) for _ in range(20)]
    assert least <= starts.count(6) <= 20 - starts.count(None) <= most
