"""The rank rule: worked examples, and its two invariants on random tables."""

from itertools import permutations

import numpy as np
import pytest

from multiref_compass.ranking.rule import rank_scores
from multiref_compass.ranking.scores import load_scores
from multiref_compass.ranking.standings import standings
from multiref_compass.ranking.statistics import mean, ranks
from multiref_compass.ranking.values import UNKNOWN, Outcome, count, owed_rows, seed_means
from tests.run_folders import write_run

METRIC = "source_correctness"
MISSING, NA = "output_missing", "not_applicable"
WITHHELD = (Outcome.ABSENT, Outcome.OUTPUT_MISSING, Outcome.NOT_APPLICABLE, Outcome.BAD_MEDIA)
SIZES = [1500, pytest.param(30_000, marks=pytest.mark.sweep)]


def board(folder, metrics):
    return standings(load_scores(write_run(folder, metrics))).overall


def figures(folder, models):
    metric = board(folder, {METRIC: models}).metrics[METRIC]
    rows = [(n, m.mean, m.rank_score and round(m.rank_score, 6)) for n, m in metric.models.items()]
    return metric, rows


def test_a_model_that_is_mute_on_all_but_one_prompt_ranks_last(tmp_path):
    models = {
        "full": [2, 2.5, 3, 3.5, 4, 4.5],
        "picky": [None] * 3 + [3.25, 3.75, 4.25],
        "mute": [MISSING] * 5 + [4.75],
    }
    metric, rows = figures(tmp_path, models)
    assert rows == [("full", 3.25, 3.25), ("picky", 3.75, 2.375), ("mute", 4.75, 1.625)]
    assert [(m.rank, m.withheld) for m in metric.models.values()] == [(1, 0), (2, 3), (3, 5)]
    assert not metric.provisional


def test_prompts_with_an_unknown_row_or_no_score_are_left_out_for_all(tmp_path):
    models = {
        "A": [4, 3, 2, 4, NA],
        "B": [4.5, None, None, 3.5, NA],
        "C": [5, MISSING, NA, "judge_failed", MISSING],
    }
    metric, rows = figures(tmp_path, models)
    assert rows == [("A", 3.25, 3), ("C", 5, 2.333333), ("B", 4, 2.166667)]
    assert (metric.rank_prompts, metric.provisional) == (3, True)


def test_a_corrupt_clip_does_not_pay(tmp_path):
    _, rows = figures(tmp_path, {"corrupt": [4, "bad_media"], "whole": [4, 2]})
    assert rows == [("whole", 3, 3), ("corrupt", 4, 2.5)]


def test_no_model_has_a_rank_when_no_prompt_is_left(tmp_path):
    metric, rows = figures(tmp_path, {"a": [4, "error"], "b": ["not_covered", 3]})
    assert (rows, metric.ranked) == ([("a", 4, None), ("b", 3, None)], [])


def test_a_model_without_a_score_takes_no_prompt_from_the_others(tmp_path):
    metric, rows = figures(tmp_path, {"a": [4, 2], "b": ["error"] * 2})
    assert (rows, metric.rank_prompts) == ([("a", 3, 3), ("b", None, None)], 2)


def test_a_lacking_seed_is_withheld_but_a_one_seed_model_owes_one(tmp_path):
    models = {"all": [[2, 4], [5, 3]], "best only": [[2, 4], [5]], "one": [3, 3.5]}
    models["unlucky"] = [[2, 4], [5, "error"]]
    _, rows = figures(tmp_path, models)
    assert rows == [("unlucky", 4, 4), ("all", 3.5, 3.5), ("one", 3.25, 3.25), ("best only", 4, 3)]


def test_a_groups_rank_follows_its_metrics_rank_scores(tmp_path):
    metrics = {
        "visual_quality": {"a": [3, 3], "mute": [3, 3]},
        "audio_quality": {"a": [4, 2], "mute": [4, MISSING]},
    }
    group = board(tmp_path, metrics).groups["basic_quality"]
    found = [(name, m.mean, m.rank_score, m.rank) for name, m in group.models.items()]
    assert found == [("a", 3, 3, 1), ("mute", 3.5, 2.75, 2)]


def random_tables(tables):
    """Of 2 to 4 models and 1 to 3 seeds, with every kind of row and many ties."""
    random = np.random.default_rng(0)
    for _ in range(tables):
        shape = random.integers((2, 1, 1), (5, 7, 4))
        others = random.choice(list(Outcome), shape)
        outcome = np.where(random.random(shape) < random.uniform(0.2, 0.9), Outcome.SCORED, others)
        score = np.where(outcome == Outcome.SCORED, random.integers(2, 11, shape) / 2, np.nan)
        yield outcome.astype(np.int8), score


def by_the_rule(outcome, score):
    return ranks(rank_scores(outcome, score, owed_rows(outcome)).scores)


def by_the_mean(outcome, score):
    return ranks([mean(row) for row in seed_means(score)])


def gains_by_withholding(rank, tables):
    random, gains = np.random.default_rng(1), []
    for outcome, score in random_tables(tables):
        hidden = (outcome == Outcome.SCORED) & (random.random(outcome.shape) < 0.4)
        hidden[1:] = False
        fewer = np.where(hidden, random.choice(WITHHELD, outcome.shape), outcome).astype(np.int8)
        if hidden.any() and (owed_rows(fewer) == owed_rows(outcome)).all():
            before, after = rank(outcome, score)[0], rank(fewer, np.where(hidden, np.nan, score))[0]
            gains.append(after is not None and after < (before or np.inf))
    assert len(gains) > tables / 2
    return sum(gains)


def wins_while_worse(rank, tables):
    wins = []
    for outcome, score in random_tables(tables):
        value, place = seed_means(score), rank(outcome, score)
        withheld = owed_rows(outcome) > count(outcome, Outcome.SCORED, *UNKNOWN)
        for worse, better in permutations(range(len(score)), 2):
            lead = value[better] - value[worse]
            excused = (withheld[better] & np.isfinite(value[worse])).any()
            shared = lead[np.isfinite(lead)]
            if shared.size and (shared > 0).all() and not excused and place[worse]:
                wins.append(place[worse] < place[better])
    assert len(wins) > tables / 10
    return sum(wins)


@pytest.mark.parametrize("tables", SIZES)
def test_withholding_rows_never_improves_a_rank(tables):
    assert gains_by_withholding(by_the_rule, tables) == 0


@pytest.mark.parametrize("tables", SIZES)
def test_a_model_that_is_worse_on_all_shared_prompts_is_never_above(tables):
    assert wins_while_worse(by_the_rule, tables) == 0


def test_ranks_by_the_mean_would_break_both():
    assert gains_by_withholding(by_the_mean, 300) > 0
    assert wins_while_worse(by_the_mean, 600) > 0
