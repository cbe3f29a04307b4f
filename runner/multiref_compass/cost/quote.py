"""What a dry run's calls would cost on each tier, and how long they would take."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import get_args

from metric_tools.contract import Usage
from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.prices import Price, judge_table, next_change, price_of, total
from multiref_compass.errors import counted
from multiref_compass.planning.planner import Task
from multiref_compass.settings import JudgeTier, Settings

SECONDS_A_CALL = 20  # our allowance for a reply with its thinking; none was timed
# What the vendors aim at.
FLEX_SECONDS = (60, 900)
BATCH_HOURS = 24

Estimates = Mapping[Task, Usage]


@dataclass(frozen=True)
class Tier:
    name: str
    cost_usd: float | None
    time: str
    offered: bool = True


@dataclass(frozen=True)
class Quote:
    judges: dict[str, Usage]  # on the run's tier
    tiers: list[Tier]
    notes: list[str]
    warnings: list[str]
    in_jobs: int = 0  # calls that wait in batch jobs, and so are paid for


def quote(estimates: Estimates, settings: Settings, today: date) -> Quote:
    estimates = {task: usage for task, usage in estimates.items() if usage.calls}
    limited = by_judge({t: usage for t, usage in estimates.items() if not _is_vertex(t.backend)})
    days = max(_days(limited).values(), default=1)
    tiers = []
    for name in get_args(JudgeTier):
        if name == "batch" and any(_is_vertex(task.backend) for task in estimates):
            tiers.append(Tier(name, None, "not on Vertex", offered=False))
            continue
        time = _time(estimates, name, settings)
        if days > 1 and name != "batch":
            time += f"; {days} days at the daily quota"
        tiers.append(Tier(name, _cost(estimates, name, settings, today), time))
    notes = list(_notes(estimates, settings, today))
    daily, queued = list(_daily_quotas(limited)), list(_queue_limits(limited))
    warnings, other = (queued, daily) if settings.judge_tier == "batch" else (daily, queued)
    return Quote(by_judge(estimates), tiers, notes + other, warnings)


def by_judge(estimates: Estimates) -> dict[str, Usage]:
    usages = defaultdict(list)
    for task, usage in estimates.items():
        if usage.calls:
            usages[task.backend.judge].append(usage)
    return {judge: total(each) for judge, each in usages.items()}


def _is_vertex(backend: Backend) -> bool:
    return "service_account" in backend.secrets


def _cost(estimates: Estimates, tier: str, settings: Settings, day: date) -> float | None:
    @cache
    def price(model: str) -> Price | None:
        return price_of(model, settings.judge_price, day)

    prices = [price(task.backend.judge_model) for task in estimates]
    priced = zip(prices, estimates.values(), strict=True)
    return sum(p.at_most(usage, tier) for p, usage in priced if p) if all(prices) else None


def _time(estimates: Estimates, tier: str, settings: Settings) -> str:
    def chain(task: Task) -> int:
        """The calls that may have to wait for each other, up to the last of this task."""
        own = estimates[task].calls if task in estimates else 0
        return own + max(map(chain, task.steps), default=0)

    longest = max(map(chain, estimates), default=0)
    if tier == "batch":
        waves = longest + 1  # a model's first job is one call
        capped = "; more under --max-cost" if settings.max_cost is not None else ""
        return f"up to {BATCH_HOURS} hours a wave, in {counted(waves, 'wave')}{capped}"
    at_once = settings.calls_in_flight()
    turns = max(longest, math.ceil(sum(usage.calls for usage in estimates.values()) / at_once))
    if tier == "flex":
        least, most = (_duration(turns * seconds) for seconds in FLEX_SECONDS)
        return f"{least} to {most}, with {at_once} in flight"
    return f"about {_duration(turns * SECONDS_A_CALL)}, with {at_once} in flight"


def _notes(estimates: Estimates, settings: Settings, today: date) -> Iterator[str]:
    least, most = (seconds // 60 for seconds in FLEX_SECONDS)
    yield (
        f"The times allow {SECONDS_A_CALL} s a call, and {least} to {most} minutes on flex; "
        "--judge-concurrency shortens both."
    )
    prices = {task.backend.judge_model: task.backend.price for task in estimates}
    if full := sorted(m for m, p in prices.items() if p and p.rates("flex") == p.rates()):
        yield f"No discount is known for {', '.join(full)}, so each tier shows its full price."
    if day := next_change(prices, today):
        now, then = (_cost(estimates, settings.judge_tier, settings, d) for d in (today, day))
        if then is not None and then != now:
            yield f"From {day} the listed prices change, and the estimate becomes ${then:.2f}."


def _days(usages: Mapping[str, Usage]) -> dict[str, int]:
    limits = judge_table().daily_calls
    return {m: math.ceil(usages[m].calls / limits[m]) for m in limits if m in usages}


def _daily_quotas(usages: Mapping[str, Usage]) -> Iterator[str]:
    for judge, days in _days(usages).items():
        if days > 1:
            yield (
                f"The first paid tier allows {judge} {judge_table().daily_calls[judge]} calls "
                f"a day, so there its {usages[judge].calls} take {days} days on standard or flex; "
                "--judge-tier batch has a quota of its own."
            )


def _queue_limits(usages: Mapping[str, Usage]) -> Iterator[str]:
    for judge, limit in judge_table().queued_tokens.items():
        if judge in usages and (tokens := usages[judge].input_tokens) > limit:
            yield (
                f"The first paid tier lets batches hold {limit:,} tokens of {judge} at once, "
                f"so there they go in {math.ceil(tokens / limit)} parts, one after another."
            )


def _duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(math.ceil(seconds / 60), "minute")
