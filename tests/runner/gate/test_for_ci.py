"""Floors, byte-identical clips and JUnit XML: what a job of a few prompts needs."""

import json
from xml.etree import ElementTree

import pytest

from multiref_compass.gate.comparison import compare
from tests.commands import run
from tests.runner.gate.conftest import METRIC

GOOD = [4] * 7
HOSTILE = ']]></failure><testcase name="x"/>&amp;\x00\x1b[2J\ufffe|@all'


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (4, 2, 0),
        (4, 1.999, 3),
        (1, 1, 3),  # a floor asks nothing of the baseline
        ("error", 4, 0),
        (None, 1, 3),
        ([4, 4], [5, 1.5], 3),  # no mean of seeds hides a clip
        ([4, 4], [4], 0),  # one seed on every prompt owes no more
        # Withheld.
        (4, None, 3),
        (4, "output_missing", 3),
        ("output_missing", "output_missing", 3),
        (4, "not_applicable", 3),
        (4, "not_entered", 3),
        (4, "bad_media", 3),
        ([4, 4, 4], [4, 4], 3),
        ("not_applicable", [4, "not_applicable"], 3),
        # The prompt's doing.
        ("not_applicable", "not_applicable", 0),
        ("not_covered", "not_covered", 0),
        ("not_entered", "not_entered", 0),
        # Ours, or not known.
        (4, "error", 4),
        (4, "not_covered", 4),
        (4, "not_reached", 4),
        ("error", "not_applicable", 4),
        ("bad_media", "bad_media", 4),
        ([4, 4], ["error", 1], 3),
    ],
)
def test_one_clip_of_eight_decides_a_floor(runs, old, new, status):
    found = compare(*runs([*GOOD, old], [*GOOD, new]), floor=2, allow_errors=9)
    assert (found.exit_status, found.metrics) == (status, {})


def test_the_clips_under_a_floor_are_named_with_their_reasons(runs, tmp_path):
    black = {"score": 1.2, "reason": "It is black."}
    folders = runs([[4, 4]] * 3, [[4, black], ["output_missing", 4], [4]])
    said = run("compare", *folders, "--floor", 2, "--json", tmp_path / "v.json", status=3).stdout
    assert f"| {METRIC} | **regression** | 2 | 1.200 | 3 | 4 | 0 |" in said
    assert "p0, seed 1 scores 1.200 (It is black)." in said
    assert "p1, seed 0 is withheld (Because of output_missing)." in said
    assert "p2 is withheld (the candidate has no row for a seed of this prompt)." in said
    floor = json.loads((tmp_path / "v.json").read_text())["floors"][METRIC]
    assert [clip["score"] for clip in floor["under"]] == [None, None, 1.2]


@pytest.mark.parametrize(
    ("terms", "margins", "floors"),
    [
        ({"floor": "b=2"}, "", "b"),
        ({"floor": 2}, "", "ab"),
        ({"floor": 2, "metrics": "a"}, "", "a"),
        ({"floor": "b=2", "margin": 1}, "ab", "b"),
        ({"floor": "b=2", "margin": "a=1"}, "a", "b"),
        ({"floor": "b=2", "margin": 1, "metrics": "a"}, "a", "b"),
    ],
)
def test_a_metric_needs_a_margin_or_a_floor(runs, terms, margins, floors):
    both = {"a": GOOD, "b": GOOD}
    found = compare(*runs(both, both), **terms)
    assert ("".join(found.metrics), "".join(found.floors)) == (margins, floors)
    assert found.exit_status == (4 if margins else 0)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "give a --margin"),
        (("--floor=bb=2",), "--floor names 'bb' (did you mean 'b'?)"),
        (("--floor=b=2", "--metrics=a"), "no margin for a"),
        (("--floor=low",), "'low' is not a number"),
        *(((f"--floor={floor}",), "more than 1 and at most 5") for floor in (1, 5.1, "nan")),
    ],
)
def test_bad_floors_are_refused(runs, flags, cause):
    both = {"a": GOOD, "b": GOOD}
    assert cause in run("compare", *runs(both, both), *flags, status=2).stderr


def test_a_floor_that_cannot_be_checked_is_no_pass(runs):
    both, tiny = {"a": GOOD, "b": GOOD}, {"info": {"b": {"indicative": True}}}
    assert compare(*runs(both, {"a": GOOD}), floor=2).exit_status == 4
    folders = runs(both, both, tiny, tiny)
    assert [compare(*folders, floor=floor).exit_status for floor in (2, "b=2")] == [0, 4]


def hashed(changed=None, **fields):
    def sample(number, _model):
        return {"file_sha256": {"video_path": [f"{number}"]}} | (
            fields if number == changed else {}
        )

    return {"sample": sample}


@pytest.mark.parametrize(
    ("new", "rows", "status"),
    [
        (GOOD, hashed(), 0),
        ([3.5, *GOOD[1:]], hashed(), 0),  # a judge that was asked again
        (["error", *GOOD[1:]], hashed(), 4),
        (GOOD[1:], hashed(), 4),
        (GOOD, hashed(3, file_sha256={"video_path": ["other"]}), 4),
        (GOOD, hashed(3, file_sha256={"video_path": ["3"], "audio_path": ["dub"]}), 4),
        (GOOD, hashed(3, fps=2), 4),
    ],
)
def test_byte_identical_clips_pass_however_few(runs, new, rows, status):
    assert compare(*runs(GOOD, new, hashed(), rows), 0).exit_status == status


def test_equal_paths_are_not_equal_clips_and_equal_clips_keep_to_a_floor(runs):
    paths = {"sample": lambda number, _: {"video_path": f"/{number}.mp4"}}
    assert compare(*runs(GOOD, GOOD, paths, paths), 0.1).exit_status == 4
    assert compare(*runs(GOOD, GOOD, hashed(), hashed()), 0.1, floor=4.5).exit_status == 3


def test_own_columns_that_differ_are_refused_if_references_and_else_told(runs):
    def compared(old, new, status):
        rows = ({"sample": lambda *_, own=own: {"own": own}} for own in (old, new))
        return run("compare", *runs([4], [4], *rows), "--floor=2", status=status).output

    said = compared({"reference_text": "a"}, {"reference_text": "b"}, 2)
    assert "reference_text differs for 'p0'" in said
    assert "The column limit differs for 'p0'" in compared({"limit": "1"}, {"limit": "2"}, 0)
    assert "differs" not in compared({"reference_text": "a", "limit": "1"}, {"limit": "1"}, 0)


def test_junit_has_a_test_for_each_margin_and_floor_and_text_stays_text(runs, tmp_path):
    old = {"same": [4] * 40, "worse": [5] * 40, "open": [4] * 40, "none": ["not_covered"] * 40}
    new = old | {"worse": [{"score": 1, "reason": HOSTILE}] * 40, "open": ["error"] * 40}
    rows = {"sample": lambda number, _: {"sample_id": f"{HOSTILE}{number}"}}
    path = tmp_path / "ci/junit.xml"
    words = "compare", *runs(old, new, rows, rows), "--margin=1", "--junit", path
    said = run(*words, "--floor=worse=2", status=3).stdout
    assert not any(text in said for text in ("<testcase", "\x1b", " @all", "|@all"))
    [suite] = ElementTree.parse(path).getroot()
    cases = {
        (case.get("classname").split(".")[1], case.get("name")): [child.tag for child in case]
        for case in suite.iter("testcase")
    }
    assert cases == {
        ("margin", "same"): [],
        ("margin", "worse"): ["failure"],
        ("margin", "open"): ["error"],
        ("floor", "worse"): ["failure"],
        ("left_out", "none"): ["skipped"],
    }
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("5211")
    assert suite.findall("*/failure")[1].text.count('<testcase name="x"/>&amp;') == 80

    run(*words, "--metrics=nil", status=2)
    assert not path.exists()


def test_junit_is_not_green_when_nothing_was_gated(runs, tmp_path):
    folders = runs(["not_covered"], ["not_covered"])
    run("compare", *folders, "--floor=2", "--junit", tmp_path / "j.xml", status=4)
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("errors") == "1"
