import csv

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit

from multiref_compass.errors import InputError
from multiref_compass.rating.agreement import agreement
from multiref_compass.stats.bradley_terry import strengths
from tests.commands import run as command
from tests.run_folders import write_run
from tests.runner.leaderboard.test_paper import pdflatex  # noqa: F401
from tests.runner.rating.test_agreement import PREFERENCES, RATINGS, labels

VOTES = "question,sample_id,model_a,model_b,votes_a,votes_b,votes_tie"


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run", {"good": {m: [4 - n] * 5 for n, m in enumerate("abcd")}})


def values(figures):
    return {model: figure.value for model, figure in figures.items()}


def two_questions(run):
    rows = [f"{q},p{n},a,b,{v}" for n in range(3) for q, v in (("good", "5,1,2"), ("fun", "2,6,"))]
    return labels(run, VOTES, *rows)


def test_each_question_has_its_own_figures_and_only_a_metrics_own_checks_it(run):
    found = agreement(run, two_questions(run))
    assert values(found.study["good"].win_rates) == {"a": 0.75, "b": 0.25}
    assert values(found.study["fun"].win_rates) == {"a": 0.25, "b": 0.75}
    half = np.log(3) / 2
    assert values(found.study["good"].strengths) == pytest.approx({"a": half, "b": -half})
    assert (found.metrics["good"].pairs, found.metrics["good"].accuracy) == (
        18,
        pytest.approx(5 / 6),
    )


def test_each_prompt_has_the_same_weight(run):
    found = agreement(run, labels(run, PREFERENCES, *["p0,a,b,a"] * 9, "p1,b,a,b")).study[""]
    assert (found.win_rates["a"].value, found.answers, found.prompts) == (0.5, 10, 2)


def test_strength_allows_for_the_rivals_that_a_model_met(run):
    rows = [f"x,p{n},{pair}" for n in range(2) for pair in ("a,b,3,1", "b,c,3,1", "c,d,3,1")]
    found = agreement(run, labels(run, VOTES, *rows)).study[""]
    assert found.win_rates["b"].value == found.win_rates["c"].value
    assert found.strengths["b"].value - found.strengths["c"].value == pytest.approx(np.log(3))


def test_model_that_never_lost_or_never_met_the_rest_is_named(run):
    said = command("agreement", run, "--labels", labels(run, PREFERENCES, "p0,a,b,a")).stdout
    assert "| overall | a | 1.000 |" in said
    assert f"| {np.log(3) / 2:.3f} |" in said
    assert "one more tie" in said
    apart = labels(run, PREFERENCES, "p0,a,b,a", "p0,c,d,tie")
    assert "there are no strengths" in command("agreement", run, "--labels", apart).stdout


def test_ratings_give_mean_ratings(run):
    path = labels(run, RATINGS, "p0,a,80", "p0,a,60", "p1,a,90", "p0,b,10")
    assert values(agreement(run, path).study[""].ratings) == {"a": 80, "b": 10}


@pytest.mark.parametrize("votes", ["-1", "2.5", "many", "1e9", "99999"])
def test_votes_must_be_counts(run, votes):
    with pytest.raises(InputError, match="row 2: votes_b must be a whole number"):
        agreement(run, labels(run, VOTES, f"x,p0,a,b,3,{votes},"))


def test_more_raters_of_the_same_clips_do_not_narrow_an_interval():
    wins = np.array([[[0, 9], [1, 0]], [[0, 2], [8, 0]], [[0, 7], [3, 0]]], float)
    (_, few), (_, many) = strengths(wins)[0], strengths(100 * wins)[0]
    assert (many.low, many.high) == pytest.approx((few.low, few.high))
    _, alike = strengths(wins[[0, 0, 0]])[0]
    assert alike.high - alike.low > 0.5


def test_table_takes_names_and_replaces_no_file_unasked(run, tmp_path):
    flags = "--labels", two_questions(run), "--output", tmp_path / "study.tex"
    command("agreement", run, *flags, "--models", "b,a=Ours & Co")
    rows = [r for r in (tmp_path / "study.tex").read_text().splitlines() if "$0.25_" in r]
    assert [row.partition("_")[0] for row in rows] == ["b & $0.25", r"Ours \& Co & $0.75"]
    assert "add --overwrite" in command("agreement", run, *flags, status=2).output
    command("agreement", run, *flags, "--overwrite")


def test_table_compiles(run, tmp_path, pdflatex):  # noqa: F811
    command("agreement", run, "--labels", two_questions(run), "--output", tmp_path / "study.tex")
    pdflatex(tmp_path / "study.tex")


def test_real_votes_give_the_strengths_of_a_direct_fit(data, tmp_path):
    with (data / "lips/rated/pairs.csv").open() as file:
        rows = list(csv.DictReader(file))
    models = sorted({row[f"model_{side}"] for row in rows for side in "ab"})
    prompts = sorted({row["sample_id"] for row in rows})
    run = write_run(tmp_path / "run", {"mine": {model: [3] * len(prompts) for model in models}})
    lines = [
        ",".join((row | {"sample_id": f"p{prompts.index(row['sample_id'])}"}).values())
        for row in rows
    ]
    study = agreement(run, labels(run, ",".join(rows[0]), *lines)).study
    assert set(study) == {"lip", "render", "head"}
    for question, found in study.items():
        wins = np.zeros((len(models), len(models)))
        for row in (row for row in rows if row["question"] == question):
            a, b = models.index(row["model_a"]), models.index(row["model_b"])
            wins[[a, b], [b, a]] += int(row["votes_a"]), int(row["votes_b"])
        fit = minimize(
            lambda s, w=wins: -(w * log_expit(s[:, None] - s)).sum(), np.zeros(len(wins))
        ).x
        rates = wins.sum(axis=1) / (wins + wins.T).sum(axis=1)
        assert [found.strengths[m].value for m in models] == pytest.approx(
            fit - fit.mean(), abs=1e-4
        )
        assert [found.win_rates[m].value for m in models] == pytest.approx(rates)
