import pytest
from click.testing import CliRunner

from multiref_compass.cli import main
from multiref_compass.errors import InputError
from multiref_compass.rating.agreement import agreement
from tests.run_folders import write_run

GOOD = {"a": [5, 4, 4.5, 3.5, 3], "b": [2.5, 1, 2, 1.5, "error"]}
BACKWARDS = {"a": [1, 2, 1.5, 2.5, 3], "b": [3.5, 5, 4, 4.5, "error"]}
RATINGS = "sample_id,model_name,rating"
PREFERENCES = "sample_id,model_a,model_b,winner"


@pytest.fixture
def run(tmp_path):
    flat = {"a": [4] * 5, "b": [4] * 5}
    return write_run(tmp_path / "run", {"good": GOOD, "backwards": BACKWARDS, "flat": flat})


def labels(run, *lines):
    path = run.parent / "labels.csv"
    path.write_text("\n".join(lines))
    return path


def test_ratings_on_any_scale_tell_a_good_metric_from_a_bad_one(run):
    rows = [f"p{n},{m},{20 * s}" for m, scores in GOOD.items() for n, s in enumerate(scores[:4])]
    good, backwards, flat = agreement(run, labels(run, RATINGS, *rows)).metrics.values()
    assert (good.clips, good.correlation, good.pairs, good.accuracy) == (8, 1, 4, 1)
    assert good.correlation_interval.low < 0.9
    assert good.accuracy_interval.low < 0.5
    assert (backwards.correlation, backwards.accuracy) == (-1, 0)
    assert (flat.correlation, flat.accuracy, flat.tied_pairs) == (None, 0.5, 4)


@pytest.mark.parametrize(
    ("better", "worse"), [("4,5", "4,25"), ("10,0", "9"), ("0,125", "-0,5"), ("1,5", "1,250")]
)
def test_ratings_may_have_decimal_commas(run, better, worse):
    path = labels(run, RATINGS.replace(",", ";"), f"p0;a;{better}", f"p0;b;{worse}")
    assert agreement(run, path).metrics["good"].accuracy == 1


@pytest.mark.parametrize(("doubtful", "other"), [("1,250", "900"), ("1.250", "900,5")])
def test_a_mark_that_may_part_thousands_is_not_guessed(run, doubtful, other):
    path = labels(run, RATINGS.replace(",", ";"), f"p0;a;{doubtful}", f"p0;b;{other}")
    with pytest.raises(InputError, match=f"row 2: the rating '{doubtful}' may have decimals or"):
        agreement(run, path)


def test_raters_are_averaged_and_a_row_may_name_its_metric(run):
    rows = ["p0,a,1,good", "p0,a,5,good", "p0,b,2,good", "p1,a,3,good", "p1,b,3,good", "p2,a,,good"]
    metrics = agreement(run, labels(run, f"{RATINGS},metric", *rows)).metrics
    assert list(metrics) == ["good"]
    assert (metrics["good"].clips, metrics["good"].pairs, metrics["good"].accuracy) == (4, 1, 1)


def test_preferences_weigh_prompts_equally_and_leave_out_ties_and_unscored_rows(run, capsys):
    rows = ["p0,a,b,a", "p0,b,a,a", "p0,a,b,a", "p1,a,b,b", "p2,a,b,Tie", "p4,a,b,a", "p9,a,b,a"]
    good = agreement(run, labels(run, PREFERENCES, *rows)).metrics["good"]
    assert (good.pairs, good.accuracy, good.correlation) == (4, 0.5, None)
    assert "left out 1 of 7 rows, first row 8" in capsys.readouterr().err


def test_a_second_run_is_matched_by_sample_and_model(run, tmp_path):
    def reversed_ids(number, _):
        return {"sample_id": f"p{4 - number}"}

    models = {"0-new": [3] * 5} | {model: scores[::-1] for model, scores in GOOD.items()}
    info = {"good": {"judge": "openai:other"}}
    other = write_run(tmp_path / "other", {"good": models}, sample=reversed_ids, info=info)
    result = CliRunner().invoke(main, ["agreement", str(run), "--labels", str(other)])
    assert result.exit_code == 0
    assert "| good | 9 | 1.000 |" in result.stdout
    assert "judge openai:other |" in result.stdout
    assert "backwards" not in result.stdout


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["sample_id,stars", "p0,4"], "needs either the columns"),
        ([RATINGS, "p0,a,great", "p1,a,inf"], r"(?s)row 2: the rating 'great'.*row 3"),
        ([PREFERENCES, "p0,a,b,c"], "row 2: the winner 'c' must be 'a', 'b' or 'tie'"),
        ([PREFERENCES, "p0,a,a,a"], "are the same"),
        ([RATINGS, "p0,nobody,4"], "no label for"),
        ([f"{RATINGS},metric", "p4,b,4,good"], "nothing on a scored row"),
    ],
)
def test_unusable_labels_are_refused_with_the_cause(run, lines, cause):
    with pytest.raises(InputError, match=cause):
        agreement(run, labels(run, *lines))


@pytest.fixture
def seeded(tmp_path):
    """By the mean of its seeds a is ahead, and by seed 0 it is behind."""
    return write_run(tmp_path / "run", {"m": {"a": [[2, 5]] * 4, "b": [3] * 4}})


@pytest.mark.parametrize(
    ("seeds", "accuracy"), [(["0"], 0), (["1"], 1), (["0", "1"], 1), ([""], 1)]
)
def test_a_rating_is_held_against_the_seeds_that_were_rated(seeded, seeds, accuracy):
    rows = [f"p{n},a,5,{seed}" for n in range(4) for seed in seeds]
    rows += [f"p{n},b,1,{seeds[0]}" for n in range(4)]
    found = agreement(seeded, labels(seeded, f"{RATINGS},seed", *rows)).metrics["m"]
    assert (found.accuracy, found.clips, found.pairs) == (accuracy, 8, 4)


def test_a_preference_may_name_a_seed_for_each_side(seeded, capsys):
    rows = ["p0,a,b,b,0,", "p1,b,a,a,,1", "p2,a,b,a,,", "p3,a,b,a,9,"]
    found = agreement(seeded, labels(seeded, f"{PREFERENCES},seed_a,seed_b", *rows)).metrics["m"]
    assert (found.pairs, found.accuracy) == (3, 1)
    assert "left out 1 of 4 rows, first row 5" in capsys.readouterr().err


def test_a_second_run_is_matched_seed_by_seed(seeded, tmp_path):
    other = write_run(tmp_path / "other", {"m": {"a": [[2, "error"]] * 4, "b": [3] * 4}})
    assert agreement(seeded, other).metrics["m"].correlation == pytest.approx(1)
    unrelated = write_run(tmp_path / "unrelated", {"m": {"a": [3] * 4}})
    with pytest.raises(InputError, match="nothing on a scored row"):
        agreement(seeded, unrelated)
