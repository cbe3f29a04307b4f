"""The rank rule: worked examples, and its promises on random tables."""

from itertools import permutations

import numpy as np
import pytest

from benchmarks.check_ranks import drawn, lifted_by_errors, ranked, told_apart, with_errors
from multiref_compass.leaderboard.standings import standings
from multiref_compass.runs.reader import load_scores
from multiref_compass.stats.intervals import mean, ranks
from multiref_compass.stats.rank_rule import rank_scores
from multiref_compass.stats.values import UNKNOWN, Outcome, count, owed_rows, seed_means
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


def test_an_unknown_row_is_left_out_for_its_model_and_a_void_prompt_for_all(tmp_path):
    models = {
        "A": [4, 3, 2, 4, NA],
        "B": [4.5, None, None, 3.5, NA],
        "C": [5, MISSING, NA, "judge_failed", MISSING],
    }
    metric, rows = figures(tmp_path, models)
    assert rows == [("A", 3.25, 3.25), ("B", 4, 2.5), ("C", 5, 2.333333)]
    assert [model.rank_prompts for model in metric.models.values()] == [4, 4, 3]
    assert metric.provisional


def test_a_mostly_unknown_model_has_no_rank_and_changes_nobodys(tmp_path):
    models = {"A": [2] * 4 + [4] * 96, "B": [5] * 4 + [3] * 96, "new": [5] * 4 + ["error"] * 96}
    metric, rows = figures(tmp_path, models)
    assert rows == [("A", 3.92, 3.92), ("B", 3.08, 3.08), ("new", 5, None)]
    assert [model.shared_rank for model in metric.models.values()] == [1, 2, None]
    assert (metric.rank_prompts, metric.shared_prompts) == (100, 100)


def test_models_with_only_errors_do_not_decide_which_prompts_count(tmp_path):
    models = {"A": [4.5] * 10 + [NA] * 40, "B": [3] * 10 + [NA] * 40}
    _, rows = figures(tmp_path, models | dict.fromkeys("CD", ["error"] * 50))
    assert rows[:2] == [("A", 4.5, 4.5), ("B", 3, 3)]


def test_ranks_are_withheld_when_few_prompts_remain(tmp_path):
    metric, _ = figures(tmp_path, {"a": [4] * 4 + ["error"] * 6, "b": [3] * 4 + ["error"] * 6})
    assert metric.ranked == []


@pytest.mark.parametrize(("lead", "failed"), [(-0.05, slice(8)), (0.05, slice(12, None))])
def test_errors_on_the_hard_or_easy_prompts_cost_the_rank_that_they_would_falsify(
    tmp_path, lead, failed
):
    level = np.linspace(1.5, 4.5, 20)
    cells = (level + lead).tolist()
    cells[failed] = ["error"] * 8
    metric, _ = figures(tmp_path, {"whole": level.tolist(), "patchy": cells})
    assert {name: m.rank for name, m in metric.models.items()} == {"whole": 1, "patchy": None}


def test_200_checkpoints_with_errors_are_ranked_as_their_means_are():
    random = np.random.default_rng(0)
    for score in (drawn(random, np.linspace(2.5, 3.5, 200), 140), random.uniform(1, 5, (200, 140))):
        score = with_errors(random, score, 0.03)
        assert ranked(score).tolist() == ranks(list(map(mean, score)))


def test_a_worse_model_is_seldom_first_by_failing_on_hard_prompts():
    by_rule, by_mean = lifted_by_errors(np.random.default_rng(0), 0.3, 300)
    assert by_rule <= 0.05 < by_mean


@pytest.mark.sweep
@pytest.mark.parametrize(("share", "ids"), [(0.2, 1), (0, 8)])
def test_errors_and_seeds_as_ids_tell_no_equal_models_apart(share, ids):
    assert told_apart(np.random.default_rng(0), 1000, share, ids) <= 0.05


def test_dropping_each_prompts_worst_seed_does_not_pay(tmp_path):
    models = {"all": [[2, 3, 4]] * 2, "pruned": [[None, 3, 4]] * 2}
    assert figures(tmp_path, models)[1] == [("all", 3, 3), ("pruned", 3.5, 2.666667)]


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
    figures = rank_scores(outcome, score, owed_rows(outcome)).scores
    has_score = np.isfinite(score).any(axis=(1, 2))
    return ranks([figure if has else None for figure, has in zip(figures, has_score, strict=True)])


def by_the_mean(outcome, score):
    return ranks([mean(row) for row in seed_means(score)])


def on_common_prompts(outcome, score):
    return by_the_rule(
        *(rows[:, ~count(outcome, *UNKNOWN).any(axis=0)] for rows in (outcome, score))
    )


def changed_tables(tables, kinds):
    """Before and after some scored rows of the first model became rows of these kinds."""
    random = np.random.default_rng(1)
    for outcome, score in random_tables(tables):
        hidden = (outcome == Outcome.SCORED) & (random.random(outcome.shape) < 0.4)
        hidden[1:] = False
        fewer = np.where(hidden, random.choice(kinds, outcome.shape), outcome).astype(np.int8)
        left = np.where(hidden, np.nan, score)
        # The promises' limit: a prompt loses its last score, in a table that has unknown rows.
        emptied = (np.isnan(left).all(axis=(0, 2)) & hidden.any(axis=(0, 2))).any()
        is_promised = not (emptied and count(outcome, *UNKNOWN).any())
        if hidden.any() and is_promised and (owed_rows(fewer) == owed_rows(outcome)).all():
            yield (outcome, score), (fewer, left)


def gains_by_withholding(rank, tables):
    places = [(rank(*old)[0], rank(*new)[0]) for old, new in changed_tables(tables, WITHHELD)]
    assert len(places) > tables / 2
    return sum(after is not None and after < (before or np.inf) for before, after in places)


def swaps_by_anothers_errors(rank, tables):
    swaps = []
    for old, new in changed_tables(tables, [Outcome.ERROR]):
        before, after = (np.array(rank(*table)[1:], float) for table in (old, new))
        orders = (np.nan_to_num(np.sign(places[:, None] - places)) for places in (before, after))
        swaps.append(not np.array_equal(*orders))
    assert len(swaps) > tables / 2
    return sum(swaps)


def wins_while_worse(rank, tables):
    """Of two models whose results are known on the same prompts."""
    wins = []
    for outcome, score in random_tables(tables):
        value, place = seed_means(score), rank(outcome, score)
        withheld = owed_rows(outcome) > count(outcome, Outcome.SCORED, *UNKNOWN)
        known = owed_rows(outcome) > count(outcome, *UNKNOWN)
        for worse, better in permutations(range(len(score)), 2):
            lead = value[better] - value[worse]
            excused = (withheld[better] & np.isfinite(value[worse])).any()
            excused |= (known[worse] != known[better]).any()
            shared = lead[np.isfinite(lead)]
            if shared.size and (shared > 0).all() and not excused and place[worse]:
                wins.append(place[worse] < place[better])
    assert len(wins) > tables / 10
    return sum(wins)


@pytest.mark.parametrize("tables", SIZES)
def test_withholding_rows_never_improves_a_rank(tables):
    assert gains_by_withholding(by_the_rule, tables) == 0


@pytest.mark.parametrize("tables", SIZES)
def test_one_models_errors_never_reorder_two_others(tables):
    assert swaps_by_anothers_errors(by_the_rule, tables) == 0


@pytest.mark.parametrize("tables", SIZES)
def test_a_model_that_is_worse_on_all_shared_prompts_is_never_above(tables):
    assert wins_while_worse(by_the_rule, tables) == 0


def test_simpler_rules_would_break_each_promise():
    assert gains_by_withholding(by_the_mean, 300) > 0
    assert wins_while_worse(by_the_mean, 600) > 0
    assert swaps_by_anothers_errors(on_common_prompts, 300) > 0
