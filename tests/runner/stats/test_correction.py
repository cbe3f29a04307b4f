import numpy as np
import pandas as pd
import pytest

from benchmarks.check_correction import coverage, populations
from multiref_compass.rating.agreement import agreement
from multiref_compass.stats.correction import corrected_mean
from tests.commands import run as command
from tests.run_folders import write_run

RATINGS, SCORES = np.array([2.0, 3, 3, 4, 5, 1]), np.array([3.0, 4, 3, 5, 5, 2])
OTHERS = np.array([4.0, 5, 5, 3, 4, 5, 4, 2, 5, 5, 4, 4])


@pytest.mark.parametrize(
    ("test", "low", "high"), [("bounded", 2.042855, 4.584468), ("t", 2.442245, 4.397261)]
)
def test_worked_example(test, low, high):
    """The value is also that of the authors' `ppi_mean_pointestimate`."""
    found = corrected_mean(RATINGS, SCORES, OTHERS, (1, 5), test)
    figures = found.value, found.interval.low, found.interval.high
    assert figures == pytest.approx((3.419753, low, high), abs=1e-6)


def test_the_scores_scale_does_not_matter():
    narrow = corrected_mean(RATINGS, SCORES / 50 + 2, OTHERS / 50 + 2, (1, 5))
    assert narrow.value == pytest.approx(3.419753)


@pytest.mark.parametrize(
    ("scores", "others"),
    [(6 - SCORES, 6 - OTHERS), (np.full(6, 3.1), np.full(12, 3.1)), (SCORES, OTHERS[:1])],
)
def test_scores_that_tell_nothing_leave_the_labels_alone(scores, others):
    alone = corrected_mean(RATINGS, SCORES, np.empty(0), (1, 5))
    assert (corrected_mean(RATINGS, scores, others, (1, 5)), alone.value) == (alone, 3)


def test_equal_ratings_leave_room_for_others():
    found = corrected_mean(np.full(20, 5.0), np.arange(20.0), np.arange(9.0), (1, 5))
    assert found.interval.low < 4.7 < found.value == found.interval.high == 5


@pytest.mark.tools
def test_intervals_cover_the_human_mean_from_50_real_ratings(data):
    random, found = np.random.default_rng(0), list(populations(data))
    assert len(found) == 36
    assert min(coverage(one, 50, random, draws=1000).corrected for one in found) >= 0.93


def rated_run(tmp_path, rated, **scores):
    """People rate `a` one above `b`, while the metric rates it half a point below."""
    level = np.random.default_rng(0).uniform(2, 4, 100)
    models = {"a": list(level), "b": list(level + 0.5)} | scores
    rows = [f"p{p},{m},{level[p] + lead}" for p in range(rated) for m, lead in [("a", 1), ("b", 0)]]
    (tmp_path / "ratings.csv").write_text("\n".join(["sample_id,model_name,rating", *rows]))
    return write_run(tmp_path / "run", {"m": models}), tmp_path / "ratings.csv", level.mean()


def test_the_metrics_bias_is_removed_and_the_interval_narrows(tmp_path):
    run, ratings, level = rated_run(tmp_path, 30)
    a, b, pair = agreement(run, ratings, scale=(1, 5)).corrections["m"]
    assert (a.corrected.value, b.corrected.value) == pytest.approx((level + 1, level), abs=0.02)
    assert a.corrected.interval.low > a.labels_alone.interval.low
    assert (pair.models, pair.prompts, pair.rated) == (("a", "b"), 100, 30)
    assert (pair.score, pair.corrected.value) == pytest.approx((-0.5, 1))


def test_a_model_with_too_few_rated_scores_alone_gets_no_figure(tmp_path):
    run, ratings, _ = rated_run(tmp_path, 20, b=["output_missing"] + [3] * 99)
    said = command("agreement", run, "--labels", ratings, "--scale", 1, 5).stdout
    assert "| m | b | 99 | 19 | 3.000 | - | - | - | - |" in said
    assert "| m | a | 100 | 20 |" in said


def test_own_ratings_correct_nothing_until_their_scale_is_stated(tmp_path):
    run, ratings, _ = rated_run(tmp_path, 30)
    said = command("agreement", run, "--labels", ratings).stdout
    assert "--scale LOW HIGH" in said and "Corrected" not in said
    for scale, cause in [((0, 1), "row 2: the rating 4.27392 is not on"), ((5, 1), "the lowest")]:
        refused = command("agreement", run, "--labels", ratings, "--scale", *scale, status=2)
        assert cause in refused.output


def test_ten_rated_prompts_are_refused(data, tmp_path):
    rows = pd.read_csv(data / "mocha/ratings.csv").groupby(["model_name", "sample_id"])
    means = rows[["people", "gpt4o"]].mean().reset_index()
    run = write_run(tmp_path / "run", {"m": dict(means.groupby("model_name").gpt4o.agg(list))})
    ids = "p" + means.groupby("model_name").cumcount().astype(str)
    means.assign(sample_id=ids, rating=means.people).to_csv(tmp_path / "people.csv")
    flags = "--labels", tmp_path / "people.csv", "--scale", 0, 5
    said = command("agreement", run, *flags, status=4).stdout
    assert "| m | 40 |" in said
    assert "No mean is corrected. It takes 20 rated prompts, and better 50; no model has" in said
