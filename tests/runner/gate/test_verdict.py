"""The rules of `compare` and `gate` on arrays: worked examples, and seeded simulations."""

import numpy as np
import pytest

from multiref_compass.gate.verdict import Rule, Verdict, find_stop, judge, judge_in_order
from multiref_compass.stats.candidate_rows import Pairs, Skips
from multiref_compass.stats.sequential import (
    anytime_bounds,
    log_wealth_above,
    log_wealth_below,
    prompt_order,
)
from multiref_compass.stats.values import Outcome
from tests.runner.gate.paired_draws import changed, dropped, shares, side, skipping

PASS, REGRESSION, UNDECIDED = Verdict
RULE = Rule(0.2)
FIVE = np.array([-1, -0.5, -1.5, 0, -1])
both_rules = pytest.mark.parametrize("decide", [judge, judge_in_order], ids=["compare", "gate"])


@pytest.fixture(params=[100, pytest.param(1000, marks=pytest.mark.sweep)])
def draws(request):
    """As many random generators."""
    return np.random.default_rng(0).spawn(request.param)


@pytest.mark.parametrize(("b", "c", "p"), [(20, 8, 0.017849), (6, 0, 0.015625), (0, 0, 1)])
def test_skip_test(b, c, p):
    assert Skips(b, c).p == pytest.approx(p, abs=5e-7)


@pytest.mark.parametrize(
    ("test", "ends"), [("t", (-0.054238, 0.034238)), ("bounded", (-1.284153, 1.255023))]
)
def test_bounds_of_eight_prompts(test, ends):
    pairs = changed([0.05, -0.05, 0, -0.1, 0.05, 0, -0.05, 0.02])
    bounds = judge(pairs, Rule(0.1, test=test)).delivered.bounds
    assert (bounds.low, bounds.high) == pytest.approx(ends, abs=5e-7)


def test_order_depends_on_the_seed_alone():
    prompts = ["p1", "p2", "p3", "p4", "p5"]
    assert prompt_order(prompts, 0) == ["p2", "p4", "p5", "p3", "p1"]
    assert prompt_order(prompts[::-1], 0) == prompt_order(prompts, 0) != prompt_order(prompts, 1)


def test_wealth_over_five_prompts():
    down = [1.138095, 1.197721, 1.470908, 1.418402, 1.620263]
    assert np.exp(log_wealth_below(FIVE, -0.2)) == pytest.approx(down, abs=5e-7)
    assert np.exp(log_wealth_above(FIVE, -0.2)[-1]) == pytest.approx(0.536888, abs=5e-7)


def test_the_five_repeated_regress_at_35():
    found = judge_in_order(changed(np.tile(FIVE, 20)), RULE)
    assert (found.verdict, found.prompts) == (REGRESSION, 35)
    assert np.exp(log_wealth_below(np.tile(FIVE, 7), -0.2)[-1]) == pytest.approx(40.989, abs=5e-4)
    bounds = found.delivered.bounds
    assert (bounds.low, bounds.high) == pytest.approx((-1.2154, -0.2033), abs=5e-5)


@pytest.mark.parametrize(("margin", "prompts"), [(0.2, 88), (0.1, 177)])
def test_identical_scores_pass_at(margin, prompts):
    for metrics in (1, 14):
        found = judge_in_order(changed(np.zeros(350)), Rule(margin, metrics))
        assert (found.verdict, found.prompts) == (PASS, prompts)


def test_identical_scores_first_pass_compare_at_125():
    verdicts = [judge(changed(np.zeros(n)), Rule(0.1)).verdict for n in (124, 125)]
    assert verdicts == [UNDECIDED, PASS]


def test_a_prompt_without_a_difference_is_not_bet_on():
    gaps = np.insert(FIVE, [0, 2], np.nan)
    assert log_wealth_below(gaps, -0.2)[-1] == pytest.approx(log_wealth_below(FIVE, -0.2)[-1])
    assert anytime_bounds(gaps, gaps, 1) == anytime_bounds(FIVE, FIVE, 1)


def test_results_beyond_a_gap_wait():
    assert find_stop(changed([0] * 10 + [np.nan] + [0] * 300, Outcome.NOT_REACHED), RULE) is None


def test_errors_forbid_an_early_pass_and_only_delay_a_regression():
    assert judge_in_order(changed([np.nan] + [0] * 349, Outcome.ERROR), RULE).verdict == UNDECIDED
    found = judge_in_order(changed([np.nan, *np.tile(FIVE, 20)], Outcome.ERROR), RULE)
    at_best = judge_in_order(changed([2, *np.tile(FIVE, 20)]), RULE)
    assert (found.verdict, found.prompts) == (REGRESSION, at_best.prompts)


def test_an_allowed_error_delays_an_early_pass_as_the_lowest_score_would():
    found = judge_in_order(changed([np.nan] + [0] * 349, Outcome.ERROR), Rule(0.2, 1, "bounded", 1))
    at_worst = judge_in_order(changed([-2] + [0] * 349), RULE)
    assert (found.verdict, found.prompts) == (PASS, at_worst.prompts)
    assert found.prompts > 88


def test_an_error_late_in_the_baseline_forbids_an_early_pass():
    pairs = Pairs.of(side([3] * 349 + [np.nan], Outcome.ERROR), side([3] * 350))
    assert judge_in_order(pairs, RULE).obstacle == "error rows in the baseline: 1"


def test_a_metric_that_is_open_at_the_last_prompt_gets_the_verdict_of_compare():
    pairs = changed(np.zeros(70))
    assert find_stop(pairs, RULE) is None
    assert judge_in_order(pairs, RULE) == judge(pairs, RULE)
    assert judge(pairs, RULE).verdict == PASS


@both_rules
def test_a_drop_equal_to_the_margin_seldom_passes_and_is_seldom_called(decide, draws):
    found = shares(decide(dropped(random, 0.2), RULE) for random in draws)
    assert max(found[PASS], found[REGRESSION]) <= 0.05


@pytest.mark.parametrize("prompts", [100, 350])
def test_a_drop_of_the_margin_in_rare_falls_seldom_passes_the_gate(draws, prompts):
    falls = (changed(-4.0 * (random.random(prompts) < 0.05)) for random in draws)
    assert shares(judge_in_order(pairs, RULE) for pairs in falls)[PASS] <= 0.05


@both_rules
def test_an_unchanged_model_passes_and_is_no_regression_even_with_no_margin(decide, draws):
    unchanged = [dropped(random, 0) for random in draws]
    assert shares(decide(pairs, RULE) for pairs in unchanged)[PASS] >= 0.99
    assert shares(decide(pairs, Rule(0)) for pairs in unchanged)[REGRESSION] <= 0.05


@both_rules
def test_an_unchanged_model_that_skips_a_tenth_passes(decide, draws):
    found = shares(decide(skipping(random, 0.1, 0.1), RULE) for random in draws)
    assert (found[PASS] >= 0.95, found[REGRESSION]) == (True, 0)


@both_rules
def test_a_model_that_triples_its_skips_does_not_pass(decide, draws):
    found = shares(decide(skipping(random, 0.1, 0.3), RULE) for random in draws)
    assert (found[PASS], found[REGRESSION] >= 0.9) == (0, True)


@pytest.mark.parametrize(
    ("drop", "metrics", "median", "most"),
    [(0.9, 1, 31, 350 / 4), (0.9, 14, 50, 350 / 4), (0.4, 1, 114, 350), (0, 1, 102, 350)],
)
def test_prompts_that_the_gate_uses(draws, drop, metrics, median, most):
    stops = [find_stop(dropped(random, drop), Rule(0.2, metrics)) for random in draws]
    assert {stop.regressed for stop in stops if stop} == {drop > 0}
    prompts = [stop.prompts if stop else 350 for stop in stops]
    assert np.median(prompts) == pytest.approx(median, rel=0.1)
    assert max(prompts) <= most


@pytest.mark.parametrize("drop", [0, 0.4])
def test_the_prompts_said_to_be_needed_settle_most_verdicts(draws, drop):
    pilot = np.tile([-0.57, 0.57], 20) - drop
    prompts = judge(changed(pilot), RULE).prompts_needed
    settled = [judge(dropped(random, drop, prompts), RULE) for random in draws]
    assert 0.05 < shares(settled)[UNDECIDED] < 0.25
