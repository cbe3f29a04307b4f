from datetime import date

import pytest

from metric_tools.contract import Usage
from metric_tools.judging.registry import GEMINI
from multiref_compass.catalogue.prices import price_of, total

DECEMBER, JANUARY = date(2026, 12, 31), date(2027, 1, 1)
PRO, FLASH = "gemini-3.1-pro-preview", "gemini-3.8-flash"


def dollars(model, tier="standard", day=DECEMBER, given=(), served="", **counts):
    return price_of(model, given, day, served).of(Usage(**{"calls": 1} | counts), tier)


@pytest.mark.parametrize("day", [DECEMBER, JANUARY, date.today()])
def test_every_default_model_has_a_price_that_is_lower_on_the_slow_tiers(day):
    for model in GEMINI.defaults.values():
        standard, flex, batch = (
            dollars(model, tier, day, input_tokens=5000, output_tokens=1000)
            for tier in ("standard", "flex", "batch")
        )
        assert standard > 0 and flex == batch == pytest.approx(standard / 2)


@pytest.mark.parametrize(
    ("model", "day", "prompt", "standard", "discounted"),
    [
        (PRO, DECEMBER, 200_000, (2, 0.2, 12), (1, 0.2, 6)),
        (PRO, DECEMBER, 200_001, (4, 0.4, 18), (2, 0.4, 9)),
        (FLASH, DECEMBER, 300_000, (0.75, 0.075, 3.75), (0.375, 0.0375, 1.875)),
        (FLASH, JANUARY, 10, (1.5, 0.15, 7.5), (0.75, 0.075, 3.75)),
        ("gemini-3.6-flash", JANUARY, 10, (1.5, 0.15, 7.5), (0.75, 0.075, 3.75)),
        ("gpt-6.1-sol", DECEMBER, 10, (2, 0.1, 10), (1, 0.05, 5)),
        ("gpt-6-sol", DECEMBER, 10, (2, 0.2, 10), (1, 0.1, 5)),
        ("gpt-6-luna", DECEMBER, 10, (0.1, 0.01, 0.5), (0.05, 0.005, 0.25)),
        ("gemini-4-neon", DECEMBER, 10, (3, 0.15, 15), (3, 0.15, 15)),  # no discount is known
    ],
)
def test_rates_follow_the_tier_the_date_and_the_prompt(model, day, prompt, standard, discounted):
    for tier, listed in (("standard", standard), ("flex", discounted), ("batch", discounted)):
        rates = price_of(model, [], day).rates(tier, prompt)
        assert (rates.input, rates.cached, rates.output) == listed


def test_long_prompt_is_one_calls_not_a_sum():
    assert dollars(PRO, input_tokens=10**6) == 4
    assert dollars(PRO, input_tokens=10**6, calls=10) == 2


def test_cache_writes_are_part_of_the_input_at_a_price_of_their_own():
    counts = {"input_tokens": 100_000, "cached_tokens": 10_000, "cache_write_tokens": 40_000}
    assert dollars("gpt-6-sol", **counts) == pytest.approx(0.1 + 0.002 + 0.1)
    assert dollars(PRO, **counts) == pytest.approx(0.18 + 0.002)
    assert total([Usage(**counts)] * 2).cache_write_tokens == 80_000
    assert not Usage(cache_write_tokens=-1).is_possible()


def test_counts_that_exceed_the_input_earn_no_refund():
    assert dollars(PRO, input_tokens=1000, cached_tokens=10**5) == pytest.approx(0.0002)


@pytest.mark.parametrize(
    ("asked", "served", "a_million"),
    [
        ("gemini-3.5-flash", "gemini-3.6-flash", 0.75),
        ("gemini-3.5-flash", "models/gemini-3.6-flash-001", 0.75),
        ("gemini-3.5-flash", "gemini-3.5-flash", 1.5),
        ("gemini-3.5-flash", "gemini-3.6-flash-lite", 1.5),  # another model, with no price
        ("an-alias", "gpt-6-luna-2026-09-10", 0.1),
        ("gpt-6-luna-2026-09-10", "", 0.1),
    ],
)
def test_call_is_priced_as_the_model_that_served_it(asked, served, a_million):
    assert dollars(asked, served=served, input_tokens=10**6) == a_million


def test_users_price_wins_on_every_tier_whatever_was_served():
    cost = dollars("mine", "flex", given=["mine=7,1"], served=FLASH, input_tokens=10**6)
    assert cost == 7
    assert price_of("mine", [], DECEMBER, "unlisted") is None
