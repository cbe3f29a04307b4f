"""The ledger alone, against many more orders of events than whole runs could try."""

import random
from dataclasses import dataclass
from datetime import date

import pytest

from metric_tools.contract import Notice, Usage
from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.metrics import Metric
from multiref_compass.catalogue.prices import price_of
from multiref_compass.cost.budget import Budget
from multiref_compass.settings import Settings

MOST_OUTPUT = 32_768
PRICES = {"a": (2, 12), "b": (0.5, 3)}
GIVEN = [f"{model}={rates[0]},{rates[1]}" for model, rates in PRICES.items()]


@dataclass(eq=False)
class Task:
    backend: ReadyBackend


def task_of(model):
    price = price_of(model, GIVEN, date.today())
    return Task(ReadyBackend("task", Metric(), judge=f"gemini:{model}", price=price))


@pytest.mark.parametrize("seed", range(60))
def test_the_cap_holds_to_within_one_call(seed):
    lots = random.Random(seed)
    limit, concurrency = lots.uniform(0.001, 8), lots.choice([1, 2, 8, 40, 256])
    misjudged = lots.choice([0.5, 1, 30, 500])  # the server's count over our estimate
    budget = Budget(Settings(input="rows.csv", output="run", max_cost=limit, judge_price=GIVEN))
    flying, asking, costs = [], set(), []

    def ask():
        task, tokens = task_of(lots.choice("ab")), lots.randint(1000, 9000)

        def permit(refusal):
            asking.remove(task)
            flying.extend([] if refusal else [(task, tokens)])

        estimate = Usage(calls=1, input_tokens=tokens)
        asking.add(task)
        budget.announced(
            task, Notice(notice="call", estimate=estimate, most_output_tokens=MOST_OUTPUT), permit
        )

    while not budget.refusal() or flying:
        while not budget.refusal() and len(flying) + len(asking) < concurrency:
            ask()
        budget.grant()
        task, tokens = flying.pop(lots.randrange(len(flying)))
        inputs = round(tokens * misjudged * lots.uniform(0.7, 1.3))
        outputs = lots.choice([10, lots.randint(1, MOST_OUTPUT), MOST_OUTPUT])
        budget.charged(task, Usage(calls=1, input_tokens=inputs, output_tokens=outputs))
        rates = PRICES[task.backend.judge[-1]]
        costs.append((inputs * rates[0] + outputs * rates[1]) / 1e6)
    assert limit <= sum(costs) < limit + max(costs)


def test_a_roomy_cap_holds_back_only_a_models_first_call():
    budget, permits = (
        Budget(Settings(input="rows.csv", output="run", max_cost=200, judge_price=GIVEN)),
        [],
    )
    tasks = [task_of("a") for _ in range(50)]
    notice = Notice(
        notice="call", estimate=Usage(input_tokens=5000), most_output_tokens=MOST_OUTPUT
    )
    for task in tasks:
        budget.announced(task, notice, permits.append)
    budget.grant()
    assert permits == [""]
    budget.charged(tasks[0], Usage(calls=1, input_tokens=5000, output_tokens=100))
    budget.grant()
    assert permits == [""] * 50


def asked_for(budget, count, key=lambda number: ""):
    """The tasks, and the list that takes the answers to their calls."""
    tasks, permits = [task_of("a") for _ in range(count)], []
    for number, task in enumerate(tasks):
        estimate = Usage(calls=1, input_tokens=1000, output_tokens=25_000)  # $0.302
        budget.announced(
            task, Notice(notice="call", estimate=estimate, key=key(number)), permits.append
        )
    return tasks, permits


def test_under_a_tight_cap_the_calls_in_flight_only_double():
    budget = Budget(Settings(input="rows.csv", output="run", max_cost=2, judge_price=GIVEN))
    (tasks, permits), answered, widths = asked_for(budget, 50), 0, []
    for _ in range(4):
        budget.grant()
        widths.append(len(permits) - answered)
        for task in tasks[answered : len(permits)]:
            budget.charged(task, Usage(calls=1, input_tokens=1000, output_tokens=100))
        answered = len(permits)
    assert widths == [1, 2, 4, 8]


def test_a_batch_call_that_was_left_uncollected_still_fills_the_cap():
    budget = Budget(Settings(input="rows.csv", output="run", max_cost=0.3, judge_price=GIVEN))
    answers = []
    for key in ("0a", "0b", "0a"):
        _, permits = asked_for(budget, 1, lambda _, key=key: key)
        budget.grant()
        budget.lose_all()
        answers += permits
    assert [bool(refusal) for refusal in answers] == [False, True, False]
