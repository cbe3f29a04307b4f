"""What judges cost, from manifests/judges.yaml and `--judge-price`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import yaml

from metric_tools.contract import Usage
from multiref_compass.catalogue.metrics import Entry
from multiref_compass.errors import InputError
from multiref_compass.locations import MANIFESTS

DISCOUNTED_TIERS = ("flex", "batch")
_NUMBER = r"(\d*\.?\d+)"
# What servers add to a model's name: `models/`, and a date or a revision.
_DECORATION = re.compile(r"^models/|-(\d{4}-\d\d-\d\d|\d\d-\d{4}|\d\d-\d\d|\d{3})$")
_COUNTS = [name for name, field in Usage.model_fields.items() if field.annotation is int]


class Rates(Entry):
    """US dollars per million tokens."""

    input: float
    cached: float
    cache_write: float | None = None  # None: as `input`
    output: float

    def of(self, usage: Usage) -> float:
        cached = min(usage.cached_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - cached)
        inputs = (
            (usage.input_tokens - cached - written) * self.input
            + cached * self.cached
            + written * (self.input if self.cache_write is None else self.cache_write)
        )
        return (inputs + usage.output_tokens * self.output) / 1e6


class Listing(Rates):
    """The standard tier's rates, and when they hold."""

    discounted: Rates | None = None
    since: date = date.min
    over: int = 0  # tokens of one call's prompt


@dataclass(frozen=True)
class Price:
    """One model's, on one day."""

    listings: tuple[Listing, ...]

    def rates(self, tier: str = "standard", prompt_tokens: float = 0) -> Rates:
        listing = [each for each in self.listings if not each.over or prompt_tokens > each.over][-1]
        return (tier in DISCOUNTED_TIERS and listing.discounted) or listing

    def of(self, usage: Usage, tier: str = "standard") -> float:
        """Several calls are taken to be of one size, so price them singly where they are known."""
        return self.rates(tier, usage.input_tokens / max(usage.calls, 1)).of(usage)

    def at_most(self, usage: Usage, tier: str) -> float:
        """Of one task's estimate. Any of its input may be billed as a write to the prompt cache."""
        return self.of(usage.model_copy(update={"cache_write_tokens": usage.input_tokens}), tier)


FREE = Price((Listing(input=0, cached=0, output=0),))


class JudgeTable(Entry):
    daily_calls: dict[str, int]  # by judge, as is the next
    queued_tokens: dict[str, int]
    prices: dict[str, list[Listing]]


@cache
def judge_table() -> JudgeTable:
    return JudgeTable(**yaml.safe_load((MANIFESTS / "judges.yaml").read_text(encoding="utf-8")))


def price_of(model: str, given: Sequence[str], today: date, served: str = "") -> Price | None:
    """`given` holds the user's own prices, each as MODEL=INPUT,OUTPUT; they hold on every tier.

    `served` is the name in a reply. A rerouted call is billed as the model that answered it.
    """
    names = [served, _DECORATION.sub("", served), model, _DECORATION.sub("", model)]
    for table in (_own_prices(given), judge_table().prices):
        for name in names:
            if listings := tuple(each for each in table.get(name, ()) if each.since <= today):
                return Price(listings)
    return None


def next_change(models: Iterable[str], today: date) -> date | None:
    """The first day on which the listed price of one of them is another."""
    listed = (judge_table().prices.get(_DECORATION.sub("", model), ()) for model in models)
    days = (listing.since for listings in listed for listing in listings)
    return min((day for day in days if day > today), default=None)


def _own_prices(given: Sequence[str]) -> dict[str, list[Listing]]:
    prices = {}
    for text in given:
        found = re.fullmatch(rf"(.+)={_NUMBER},{_NUMBER}", text)
        if not found:
            raise InputError(f"--judge-price {text}: write MODEL=INPUT,OUTPUT in USD per 1M tokens")
        prices[found[1]] = [Listing(input=found[2], cached=found[2], output=found[3])]
    return prices


def total(usages: Iterable[Usage]) -> Usage:
    """The cost is unknown if that of any call is."""
    usages = list(usages)
    costs = [usage.cost_usd for usage in usages if usage.calls]
    return Usage(
        **{count: sum(getattr(usage, count) for usage in usages) for count in _COUNTS},
        cost_usd=None if None in costs else sum(filter(None, costs)),
        model_versions=sorted({name for usage in usages for name in usage.model_versions}),
    )
