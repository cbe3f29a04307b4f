"""What people say of each model, question by question. No score enters here."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from multiref_compass.rating.label_files import Label
from multiref_compass.rating.labels import locator
from multiref_compass.runs.grid import Scores
from multiref_compass.stats.bradley_terry import has_finite_fit, strengths
from multiref_compass.stats.correction import Scale
from multiref_compass.stats.intervals import Interval, Test, interval, t_interval


@dataclass(frozen=True)
class Figure:
    value: float
    interval: Interval | None


@dataclass(frozen=True)
class Verdicts:
    """On one question. Each figure is by model."""

    prompts: int
    answers: int
    raters: int | None  # None if a table does not name them
    win_rates: dict[str, Figure] = field(default_factory=dict)
    strengths: dict[str, Figure] = field(default_factory=dict)
    is_smoothed: bool = False  # some models never lost, so the strengths rest on added ties
    ratings: dict[str, Figure] = field(default_factory=dict)


def verdicts(labels: list[Label], scores: Scores, scale: Scale | None, test: Test) -> Verdicts:
    """Each prompt has the same weight in a win rate or a mean rating."""
    place_of, given = locator(scores), [label for label in labels if not label.is_blank]
    wins: dict[int, dict[tuple[int, int], float]] = defaultdict(lambda: defaultdict(float))
    rated: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    prompts = set()
    for label in given:
        (first, prompt, _), *others = filter(None, map(place_of, label.rows))
        prompts.add(prompt)
        if not others:
            rated[scores.models[first]][prompt].append(label.value)
        for second, _, _ in others:
            wins[prompt][first, second] += (1 + label.value) / 2
            wins[prompt][second, first] += (1 - label.value) / 2

    table = np.zeros((len(wins), len(scores.models), len(scores.models)))
    for counts, prompt in zip(table, sorted(wins), strict=True):
        counts[*zip(*wins[prompt], strict=True)] = list(wins[prompt].values())
    met = np.flatnonzero(table.sum(axis=(0, 1)) + table.sum(axis=(0, 2)))
    table, names = table[:, met][:, :, met], [scores.models[model] for model in met]
    won, played = table.sum(axis=2).T, (table.sum(axis=2) + table.sum(axis=1)).T
    fitted = strengths(table) if names else None
    raters = {label.rater for label in given}
    return Verdicts(
        prompts=len(prompts),
        answers=len(given),
        raters=None if "" in raters else len(raters),
        win_rates={
            name: _mean((own[games > 0] / games[games > 0]).tolist(), (0, 1), test)
            for name, own, games in zip(names, won, played, strict=True)
        },
        strengths={name: Figure(*found) for name, found in zip(names, fitted or (), strict=False)},
        is_smoothed=bool(fitted) and not has_finite_fit(table.sum(axis=0)),
        ratings={
            name: _mean(list(map(fmean, rated[name].values())), scale, test) for name in rated
        },
    )


def _mean(by_prompt: list[float], scale: Scale | None, test: Test) -> Figure:
    values = np.array(by_prompt)
    ends = interval(values, test, *scale) if scale else t_interval(values, -np.inf, np.inf)
    return Figure(fmean(by_prompt), ends)
