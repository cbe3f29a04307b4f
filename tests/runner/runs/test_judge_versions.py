"""A judge's server changes its model mid-run, and the new one gives two points more."""

import pytest

from multiref_compass import InputError, compare, rank
from multiref_compass.history.curves import history
from multiref_compass.leaderboard.standings import standings
from multiref_compass.runs.reader import load_scores
from tests.run_folders import write_run

METRIC = "anatomical_consistency"
INFO = {METRIC: {"model_versions": ["old", "new"]}}


def judged(score, old, new=0):
    lenient = {"score": score + 2, "usage": {"model_versions": ["new"]}}
    return [{"score": score, "usage": {"model_versions": ["old"]}}] * old + [lenient] * new


def ranked(folder, models, **run):
    found = standings(load_scores(write_run(folder, {METRIC: models}, info=INFO, **run)))
    return found.overall.metrics[METRIC], " ".join(found.notices)


def test_a_prompt_with_two_versions_is_no_part_of_a_rank_or_a_test(tmp_path):
    metric, said = ranked(tmp_path, {"good": judged(3, 20), "poor": judged(2.5, 12, 8)})
    assert [(name, m.rank_score) for name, m in metric.models.items()] == [
        ("good", 3),
        ("poor", 2.5),
    ]
    pair = metric.pairs["good", "poor"]
    assert (pair.prompts, pair.difference, metric.provisional) == (12, 0.5, True)
    assert "another version of the judge: 16." in said


def test_a_model_judged_later_gets_no_rank_and_takes_none_away(tmp_path):
    metric, _ = ranked(tmp_path, {"a": judged(3, 9), "b": judged(2, 9), "late": judged(2, 0, 9)})
    assert [m.rank for m in metric.models.values()] == [1, 2, None]
    assert metric.pairs["a", "late"].prompts == 0


def test_a_change_between_prompts_costs_nothing(tmp_path):
    metric, said = ranked(tmp_path, {"a": judged(3, 5, 5), "b": judged(2, 5, 5)})
    assert (metric.rank_prompts, metric.provisional, said) == (10, False, "")


def test_a_row_that_shares_anothers_result_has_its_version(tmp_path):
    def sample(_, model):
        return {"file_sha256": {"video_path": [model[0]]}}

    models = {"a": judged(3, 1), "a copy": [3], "b": judged(2, 0, 1)}
    assert ranked(tmp_path, models, sample=sample)[0].ranked == ["a", "a copy"]


def test_a_steps_version_counts_too(tmp_path):
    steps = {m: [{"output": {}, "usage": {"model_versions": [m]}}] for m in "ab"}
    scores = {"entity_fidelity": {"a": [3], "b": [4]}}
    assert rank(write_run(tmp_path, scores, steps={"paste_artifact": steps}))["rank"].isna().all()


def test_compare_takes_runs_that_changed_at_the_same_prompt_and_no_others(tmp_path):
    old, alike, unlike = (
        write_run(tmp_path / name, {METRIC: {"m": judged(2, count, 9 - count)}}, info=INFO)
        for name, count in (("old", 5), ("alike", 5), ("unlike", 4))
    )
    assert compare(old, alike, 0.1).difference[0] == 0
    with pytest.raises(InputError, match="version differs for 'p4'"):
        compare(old, unlike, 0.1)


def test_history_sees_no_gain_in_a_new_version(tmp_path):
    models = {"1": judged(3, 9), "2": judged(3, 9), "3": judged(2.5, 6, 3)}
    curve = history([write_run(tmp_path, {METRIC: models}, info=INFO)], 0.1).curves[METRIC]
    assert [point.score for point in curve.points] == [3, 3, 2.5]
