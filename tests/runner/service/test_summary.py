import pytest

from multiref_compass import InputError, Scorer
from tests.commands import table

NO_FACE = '"status": "skipped", "code": "not_applicable", "reason": "no face"'
ERROR = '"status": "error", "code": "tool_failed", "reason": "out of memory"'


@pytest.fixture
def summary(toy):
    with Scorer(profile=str(toy.folder / "toy.yaml"), metrics="toy") as scorer:

        def summary(**models):
            toy.clip("p1", "m").unlink(missing_ok=True)
            toy.clips(**models)
            return scorer.summary(scorer.score(table(toy.manifest))).loc["toy"]

        yield summary


def test_the_logged_figure_falls_when_the_worst_clip_is_lost(summary):
    assert summary(m=["score 4", "score 2"]).rank_score == 3
    for lost in (None, "silent", NO_FACE, "fail"):
        found = summary(m=["score 4", lost])
        assert (found.rank_score, found.mean_score, found.num_withheld) == (2.5, 4, 1), lost
    assert summary(m=["silent"] * 2).rank_score == 1


def test_a_prompt_that_never_applied_and_an_error_are_no_number(summary):
    found = summary(m=["score 4", "score 2", NO_FACE, ERROR])
    assert (found.rank_score, found.rank_prompts, found.num_unknown) == (3, 2, 1)
    assert summary(m=["score 4", ERROR]).isna().rank_score


def test_two_checkpoints_are_not_pooled(summary):
    with pytest.raises(InputError, match="rows of one checkpoint"):
        summary(a=["score 4"], b=["score 2"])
