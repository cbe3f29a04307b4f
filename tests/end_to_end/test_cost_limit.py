"""`--max-cost` holds to within one call, and a call that may be billed is never free."""

import random

import pytest

from tests.commands import wait_until
from tests.end_to_end.test_paid_calls import ALONE, Judged
from tests.judge_server import JudgeServer

PRO = "gemini-3.1-pro-preview"
PRICE = ("--judge-price", f"{PRO}=2,12")


@pytest.fixture
def judged(tmp_path):
    with JudgeServer() as server:
        yield Judged(tmp_path, server)


def costs(judged):
    """By the server's own count."""
    return [(2 * b.input_tokens + 12 * b.output_tokens) / 1e6 for b in judged.server.bills]


def test_a_call_far_dearer_than_its_estimate_goes_alone(judged):
    judged.rows(list(range(12)))
    judged.server.tokens = lambda _: (2_500_000, 100)
    flags = ("--max-cost", "3", "--judge-concurrency", "40", "--judge-repeats", "10")
    assert judged.run(*PRICE, *flags, status=1).count("error: --max-cost 3 was reached") == 1
    assert (judged.calls, judged.codes()) == (1, {"cost_limit": 12})
    assert judged.usage["cost_usd"] == pytest.approx(sum(costs(judged)))


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(6))
def test_the_cap_holds_over_random_concurrencies_and_reply_sizes(judged, seed):
    lots, tier = random.Random(seed), ("standard", "flex", "batch")[seed % 3]
    limit, size = lots.uniform(1, 4), lots.choice([1000, 20_000])
    judged.rows(list(range(30)))
    judged.server.latency = 0.05
    judged.server.tokens = lambda _: (lots.randint(size, size * 3 // 2), lots.randint(1, 32_768))
    judged.server.fault = lambda _: lots.choice([None, None, None, "malformed", "rate_limit"])
    flags = ("--judge-concurrency", lots.randint(2, 64), "--judge-repeats", 2, "--judge-tier", tier)
    judged.run(*PRICE, *flags, "--max-cost", limit, status=1)
    assert limit <= sum(costs(judged)) < limit + max(costs(judged))
    assert judged.usage["cost_usd"] == pytest.approx(sum(costs(judged)))


@pytest.mark.sweep
@pytest.mark.parametrize("tier", ["standard", "batch"])
def test_the_cap_holds_when_the_input_jumps_and_the_excess_is_told(judged, tier):
    judged.rows(list(range(40)))
    judged.server.tokens = lambda _: (500_000 if judged.server.bills else 1000, 100)
    flags = ("--max-cost", 5, "--judge-concurrency", 32, "--judge-tier", tier)
    said = judged.run(*PRICE, *flags, status=1)
    assert 5 < sum(costs(judged)) < 5 + max(costs(judged))
    assert f"--max-cost 5 was passed by ${sum(costs(judged)) - 5:.2f}" in said


def test_a_reply_without_usage_is_charged_at_its_estimate(judged):
    judged.rows([0, 1, 2])
    judged.server.tokens = lambda _: None
    assert "charged at their estimate" in judged.run("--max-cost", "0.000001", status=1)
    assert (judged.calls, judged.usage["estimated_calls"]) == (1, 1)
    assert 0.018 < judged.usage["cost_usd"] < 0.03


@pytest.mark.sweep
def test_a_timeout_is_charged_and_its_retry_needs_room(judged):
    judged.rows([0])
    judged.server.fault = "hang"
    flags = ("--max-cost", "0.000001", "--metrics", "anatomical_consistency")
    profile = judged.folder / "hasty.yaml"
    profile.write_text("backends: {anatomical_consistency: {options: {timeout: 1}}}")
    judged.run(*flags, "--profile", profile, status=1)
    assert (judged.usage["calls"], judged.codes()) == (1, {"cost_limit": 1})


@pytest.mark.sweep
def test_calls_lost_with_a_worker_are_counted(judged):
    judged.rows([0, 1, 2, 3])
    judged.server.faults = ["hang"] * 4
    process = judged.start()
    wait_until(lambda: judged.calls == 4)
    judged.kill_worker()
    assert "calls lost with it: 4" in process.communicate()[0]
    assert (judged.calls, judged.usage["calls"], judged.usage["estimated_calls"]) == (8, 8, 4)


@pytest.mark.sweep
def test_a_call_is_priced_as_the_tier_and_the_model_that_served_it(judged):
    judged.rows([0])
    judged.server.serves_flex, judged.server.model_version = False, f"{PRO}-002"
    judged.server.extra = {"modelStatus": {"retirementTime": "2031-05-19T00:00:00Z"}}
    output = judged.run("--judge-tier", "flex", "--judge-price", f"{PRO}-002=1000,0")
    assert judged.usage["cost_usd"] == pytest.approx(1)
    for warning in ("counted at the standard price", "retired on 2031-05-19"):
        assert output.count(warning) == 1
    judged.server.model_version = None
    judged.run("--judge-tier", "flex", "--seed", "1")
    assert judged.usage["cost_usd"] == pytest.approx((800 * 2 + 200 * 0.2 + 100 * 12) / 1e6)


@pytest.mark.sweep
def test_a_daily_quota_stops_one_model_and_the_other_goes_on(judged):
    judged.rows([0, 1, 2])
    judged.server.fault = lambda call: "daily_quota_in_words" if "pro" in call.model else None
    metrics = ("--metrics", "anatomical_consistency,detail_binding")
    lines = judged.run("--judge", "gemini", *metrics, *ALONE, status=1).splitlines()
    [said] = [line for line in lines if line.startswith("error: ")]
    assert "daily quota of 250" in said
    assert judged.codes("anatomical_consistency") == {"quota_exhausted": 3}
    assert (judged.calls, judged.codes("detail_binding")) == (4, {None: 3})
