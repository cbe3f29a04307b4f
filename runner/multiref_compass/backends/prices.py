"""What judges cost, from manifests/judges.yaml and `--judge-price`."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache

import yaml

from metric_tools.contract import Usage
from multiref_compass.backends.catalogue import Entry
from multiref_compass.errors import InputError
from multiref_compass.locations import MANIFESTS

_NUMBER = r"(\d*\.?\d+)"


class Price(Entry):
    """US dollars per million tokens."""

    input: float
    cached: float
    output: float
    since: date = date.min

    def of(self, usage: Usage) -> float:
        fresh = usage.input_tokens - usage.cached_tokens
        inputs = fresh * self.input + usage.cached_tokens * self.cached
        return (inputs + usage.output_tokens * self.output) / 1e6


FREE = Price(input=0, cached=0, output=0)


class JudgeTable(Entry):
    gemini: dict[str, str]  # tier -> model
    prices: dict[str, list[Price]]


@cache
def judge_table() -> JudgeTable:
    return JudgeTable(**yaml.safe_load((MANIFESTS / "judges.yaml").read_text(encoding="utf-8")))


def price_of(model: str, given: Sequence[str], today: date) -> Price | None:
    """`given` holds the user's own prices, each as MODEL=INPUT,OUTPUT."""
    prices = [price for price in judge_table().prices.get(model, []) if price.since <= today]
    for text in given:
        found = re.fullmatch(rf"(.+)={_NUMBER},{_NUMBER}", text)
        if not found:
            raise InputError(f"--judge-price {text}: write MODEL=INPUT,OUTPUT in USD per 1M tokens")
        if found[1] == model:
            prices.append(Price(input=found[2], cached=found[2], output=found[3]))
    return prices[-1] if prices else None


def total(usages: Iterable[Usage]) -> Usage:
    """The cost is unknown if that of any call is."""
    summed = Usage(cost_usd=0)
    for usage in usages:
        for count in ("calls", "input_tokens", "cached_tokens", "output_tokens"):
            setattr(summed, count, getattr(summed, count) + getattr(usage, count))
        if summed.cost_usd is not None and usage.calls:
            summed.cost_usd = None if usage.cost_usd is None else summed.cost_usd + usage.cost_usd
        summed.model_versions = sorted({*summed.model_versions, *usage.model_versions})
    return summed
