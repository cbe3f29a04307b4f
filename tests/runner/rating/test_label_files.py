import pytest

from multiref_compass.errors import InputError
from multiref_compass.rating.agreement import agreement
from multiref_compass.runs.folder import open_run
from multiref_compass.runs.rating_keys import KeyedClip, RatingKey, write_key
from tests.commands import run as command
from tests.run_folders import write_run

RATINGS = "sample_id,model_name,rating"
FROM_A_PAGE = f"rating_key,rater,{RATINGS},answered"
KEY = "x" + "0" * 16
# Krippendorff's own example of four raters, with gaps. On an interval scale, alpha is 0.849.
EXAMPLE = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def scored_run(folder, content="first"):
    scores = {"m": {"a": [4] * 12, "b": [2] * 12}}
    return write_run(folder, scores, sample=lambda *_: {"file_sha256": {"video_path": [content]}})


@pytest.fixture
def run(tmp_path):
    folder = scored_run(tmp_path / "run")
    clips = {f"x{n}": KeyedClip.of(s) for n, s in enumerate(open_run(folder).samples())}
    write_key(folder, KEY, RatingKey(mode="rate", questions={"m": "?"}, seed=0, clips=clips))
    return folder


def file(run, name, *lines):
    (run.parent / name).write_text("\n".join(lines))
    return run.parent / name


def test_alpha_is_the_published_one_from_a_file_each_or_from_one(run):
    rows = [[f"p{n},a,{r}" for n, r in enumerate(own) if r != "."] for own in EXAMPLE]
    files = [file(run, f"{n}.csv", RATINGS, *own) for n, own in enumerate(rows)]
    said = command("agreement", run, "--labels", *files[:3], "--labels", files[3], files[0]).stdout
    assert "| m | ratings | - | 11 | 0.849 |" in said
    named = [f"{row},{rater}" for rater, own in enumerate(rows) for row in own * 2]
    [found] = agreement(run, file(run, "all.csv", f"{RATINGS},rater", *named)).raters["m"]
    assert (found.raters, found.items, round(found.alpha, 3)) == (4, 11, 0.849)


def test_raters_who_always_choose_one_model_agree_on_whichever_side_it_was(run):
    rows = [f"p{n},{sides},a" for n in range(6) for sides in ("a,b", "b,a")]
    header = "sample_id,model_a,model_b,winner"
    [found] = agreement(run, file(run, "pairs.csv", header, *rows)).raters["m"]
    assert (found.is_choice, found.items, found.alpha) == (True, 6, 1)


def test_ratings_that_never_vary_have_no_alpha(run):
    [found] = agreement(run, file(run, "same.csv", RATINGS, "p0,a,3", "p0,a,3")).raters["m"]
    assert found.alpha is None


def test_only_a_raters_last_answer_counts_whatever_the_order_of_the_files(run):
    def answer(clip, rating, day):
        return f"{KEY},Ann #1,x,{clip},{rating},2027-01-0{day}T10:00:00.000Z"

    early = file(run, "early.csv", FROM_A_PAGE, *(answer(f"x{n}", 3, 1) for n in range(3)))
    late = file(run, "late.csv", FROM_A_PAGE, answer("x0", 1, 2), answer("x2", "", 2))
    for files in [(early, late), (late, early)]:
        found = agreement(run, *files)
        assert (found.metrics["m"].clips, found.metrics["m"].accuracy) == (2, 0)
        assert (found.raters, found.scale) == ({"m": []}, (1, 5))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"{KEY[:-1]}1,Ann,x,x0,3,", "is missing, so the page was made from another run"),
        ("../run_config,Ann,x,x0,3,", "is not one that a rating page wrote"),
        (f"{KEY},Ann,x,x99,3,", "row 2: 'x99' is not a clip of that rating page"),
        (f"{KEY},Ann,x,x0,6,", "row 2: the rating 6 is not on the scale of 1 to 5"),
    ],
)
def test_a_file_that_does_not_fit_its_key_is_refused(run, row, cause):
    with pytest.raises(InputError, match=cause):
        agreement(run, file(run, "answers.csv", FROM_A_PAGE, row))


def test_ratings_are_never_held_against_a_later_clip_of_the_same_row(run):
    answers = file(run, "answers.csv", FROM_A_PAGE, f"{KEY},Ann,x,x0,3,")
    with pytest.raises(InputError, match="clip of p0, a is not the rated one"):
        agreement(scored_run(run, "second"), answers)


def test_a_second_run_must_stand_alone(run):
    with pytest.raises(InputError, match="give a second run alone"):
        agreement(run, run, file(run, "own.csv", RATINGS, "p0,a,3"))
