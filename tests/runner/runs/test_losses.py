"""A narrower run never takes a folder's scores with it, unless --overwrite says so."""

import shutil

import pytest

from tests.commands import config, records, run, tables
from tests.runner.protocols.vgif.entries import entry, recorded, write_lines

BOTH = ("--metrics", "toy,toy_two")


@pytest.fixture
def finished(toy):
    toy.clips(a=["score 4", "score 3"], b=["score 2", "score 1"])
    toy.run(*BOTH)
    return toy


@pytest.mark.parametrize(
    ("flags", "lost"),
    [
        (("--metrics", "toy"), "4 of the scores in {}, since it lacks the metric toy_two"),
        ((*BOTH, "--models", "a"), "4 of the scores in {}, since it lacks the model b"),
        ((*BOTH, "--shard", "1/2"), "4 of the scores in {}, since it lacks the row p1, a; the"),
    ],
)
def test_narrower_run_is_refused_until_it_may_overwrite(finished, flags, lost):
    before = tables(finished.output)
    said = finished.run(*flags, status=2).output
    assert lost.format(finished.output) in said and "--overwrite" in said
    assert tables(finished.output) == before
    finished.run(*flags, "--overwrite")
    assert len(records(finished.output)) == 4
    assert "overwrite" not in config(finished.output)["settings"]


def test_refusal_comes_before_any_work(finished):
    finished.clips(c=["score 5"])
    cached = finished.cached_results()
    finished.run(*BOTH, status=2)
    assert finished.cached_results() == cached


def test_deleting_a_models_clips_does_not_delete_its_scores(finished):
    shutil.rmtree(finished.clip("p0", "b").parent)
    assert "lacks the clip of p0, b" in finished.run(*BOTH, status=2).output


def test_wider_run_and_new_clips_need_no_flag(finished):
    finished.clips(a=["score 5", "fail", "score 1"], b=["score 2", "score 1"], c=["score 3"])
    finished.run(*BOTH, status=1)
    assert finished.outcomes() == [5, "bad_media", 1, 2, 1, 3]


def test_scores_do_not_give_way_to_rows_that_were_never_asked(toy):
    metrics = ("--metrics", "toy,anatomical_consistency", "--judge", "none")
    toy.clips(a=["score 4"])
    profile = (toy.folder / "toy.yaml").read_text()
    (toy.folder / "toy.yaml").write_text(profile.replace("checklist:", "anatomical_consistency:"))
    toy.run(*metrics)
    (toy.folder / "toy.yaml").write_text(profile)
    assert "anatomical_consistency (not_covered)" in toy.run(*metrics, status=2).output
    assert toy.outcomes("anatomical_consistency") == [4]
    toy.run(*metrics, "--overwrite")
    assert toy.outcomes("anatomical_consistency") == ["not_covered"]


def test_merge_and_recorded_answers_are_refused_too(finished):
    folder = finished.folder
    finished.run("--shard", "1/1", "--output", folder / "shard")
    answers = ("--answers", write_lines(folder / "a", recorded()))
    for command in (
        ("merge", folder / "shard"),
        ("vgif", "score", "--entries", write_lines(folder / "e", entry()), *answers),
    ):
        assert "would delete" in run(*command, "--output", finished.output, status=2).output
        run(*command, "--output", finished.output, "--overwrite")
