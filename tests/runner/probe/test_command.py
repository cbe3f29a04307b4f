import json
import shutil
import signal
from collections import Counter

import pytest

from metric_tools.media import read_image, read_sound
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.expectations import Must, load_expectations
from multiref_compass.probe.recipes.edits import FAMILIES
from tests import commands
from tests.clips import tone, write_frames, write_picture, write_sound
from tests.judge_server import JudgeServer
from tests.runner.probe.small_probe import HOSTILE, SmallProbe, edge

FINDINGS = ("probe.csv", "probe_pairs.csv", "probe.html")
JUDGED = "detail_binding"


@pytest.fixture
def probe(tmp_path):
    return SmallProbe(tmp_path)


def test_every_metric_has_each_expectation_and_every_change_is_used():
    table = load_expectations(load_profile("reference"), "reference")
    assert table.keys() == catalogue().metrics.keys() | catalogue().companions.keys()
    assert all(set(expected.values()) == set(Must) for expected in table.values())
    assert all(expected.keys() & FAMILIES for expected in table.values())
    for name, change in CHANGES.items():
        used = {expected[name] for expected in table.values() if name in expected}
        assert used and used <= (
            {Must.HOLD} if change.kind == "control" else {Must.FALL, Must.NOT_RISE}
        ), name


def test_honest_metric_passes_a_fooled_one_fails_and_nothing_is_done_twice(probe):
    preview = probe.run("--dry-run")
    assert "Clips: 3; copies: 11; to make: 11." in preview
    assert preview.split()[-3:] == ["14", "0", "14"]
    assert not probe.output.exists()

    assert "No metric was fooled in the 4 cells measured." in probe.run()
    blur, volume = (probe.cells()["sharpness", name] for name in ("blur 1%", "volume"))
    assert (blur["verdict"], blur["right"], blur["ci_low"][:5]) == ("passed", "3", "0.438")
    assert float(blur["median_change"]) < -1
    assert (volume["right"], volume["left_out"]) == ("2", "1")  # one clip has no sound

    both = ("--metrics", "sharpness,busyness")
    assert "cells: busyness." in probe.run(*both, status=3)
    noise = probe.cells()["busyness", "noise sigma 30"]
    assert (noise["verdict"], noise["wrong"]) == ("fooled", "3")
    records = commands.records(probe.output / "run")
    assert {r["metric"] for r in records if "noise" in r["model_name"] and r["score"]} == {
        "busyness"
    }
    pairs = commands.table(probe.output / "probe_pairs.csv")
    assert (pairs[0]["sample_id"], pairs[0]["model_name"]) == (HOSTILE, "'=model")

    copies, findings = probe.copies(), (probe.output / "probe.csv").read_bytes()
    assert "workers started: 0." in probe.run(*both, status=3)
    assert (probe.copies(), (probe.output / "probe.csv").read_bytes()) == (copies, findings)
    assert "to make: 0." in probe.run(*both, "--dry-run")
    shutil.rmtree(probe.output)
    assert "workers started: 0." in probe.run(*both, status=3)


def test_errors_are_shown_and_are_no_evidence(probe):
    probe.profile(fails_on="blur")
    assert "not measured (blur 0.4%, blur 1%): it failed as told" in probe.run(status=1)
    blur = probe.cells()["sharpness", "blur 1%"]
    assert (blur["verdict"], blur["error"], blur["share_right"]) == ("unmeasured", "3", "")


def test_copy_that_cannot_be_made_is_an_error_and_bad_clips_are_passed_over(probe):
    for name in ("broken.png", "broken.mp4"):
        (probe.folder / name).write_text("no picture")
    probe.rows[0]["reference_image_paths"] = "broken.png"
    probe.rows[1]["video_path"], probe.rows[2]["video_path"] = "broken.mp4", "absent.mp4"
    probe.profile({"sharpness": {"never_rises": ["inset"]}})
    output = probe.run(status=1)
    assert "row 3 is passed over: broken.mp4" in output
    assert "no video, so skipped: row 4" in output
    assert "the copy could not be made: broken.png" in output


def test_probe_that_measures_nothing_does_not_pass(probe):
    probe.profile({"sharpness": {"never_rises": ["slideshow"]}})
    assert "not measured: the row has no reference picture or video" in probe.run(status=4)
    assert probe.cells()["sharpness", "slideshow"]["left_out"] == "3"
    assert commands.config(probe.output / "run")["work"]["tasks_run"] == 0


def test_missing_weights_are_an_error_and_cost_no_copies(probe):
    flags = ("--profile", "lite", "--metrics", "audio_quality", "--model-cache", probe.folder)
    process = commands.start(*probe.arguments(*flags), variables={"HF_HUB_OFFLINE": "1"})
    assert "not measured: cannot download" in process.communicate()[0]
    assert process.returncode == 1
    assert probe.cells()["audio_quality", "silence"]["error"] == "3"
    assert probe.copies() == {}


@pytest.mark.parametrize(
    ("expected", "flags", "message"),
    [
        (None, ["--changes", "blurr"], "no change 'blurr' (did you mean"),
        (None, ["--changes", "cheats"], "none of these metrics has an expectation"),
        (None, ["--rows", "9"], "there is no row 9"),
        ({"sharpness": {"falls": ["warps"]}}, [], "the family warps belongs in never_rises"),
        ({"sharpness": {"falls": ["fog"]}}, [], "there is no change 'fog'"),
        ({"sharpness": {"falls": ["blur"], "holds": ["blur"]}}, [], "blur stands in two lists"),
        ({"sharpnes": {"falls": ["blur"]}}, [], "there is no metric 'sharpnes'"),
        ({"busyness": {"falls": ["blur"]}}, [], "nothing is expected of sharpness"),
        (None, ["--profile", "lite", "--metrics", JUDGED], f"no metric can be probed; {JUDGED}: "),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(probe, expected, flags, message):
    probe.profile(expected)
    assert message in probe.run(*flags, status=2)
    assert not probe.output.exists()


@pytest.mark.parametrize("name", ["probe.csv", "probe.json", "probe_manifest.csv", "copies", "run"])
def test_users_file_is_never_replaced(probe, name):
    probe.output.mkdir()
    (probe.output / name).write_text("mine")
    assert f"holds {name}, which no probe wrote" in probe.run(status=2)
    assert [path.read_text() for path in probe.output.iterdir()] == ["mine"]


def test_interrupt_leaves_no_findings_and_spares_the_users_files(probe):
    probe.run("--changes", "remux")
    own = probe.output / "probe_manifest.csv"
    assert "this probe would replace" in probe.run("--input", own, status=2)
    mine = [probe.output / "notes.txt", probe.output / "copies/mine.mp4"]
    for path in mine:
        path.write_text("mine")
    marker = probe.folder / "waiting"
    probe.profile(waits_on="blur", marker=str(marker))
    process = commands.start(*probe.arguments())
    try:
        commands.wait_until(marker.exists)
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    assert not [name for name in FINDINGS if (probe.output / name).exists()]
    assert json.loads((probe.output / "probe.json").read_text())["state"] == "running"
    assert [path.read_text() for path in mine] == ["mine"] * 2


def test_judge_that_sees_nothing_is_fooled_within_the_estimate_and_the_budget(probe):
    with JudgeServer() as server:
        flags = [
            *("--profile", "reference", "--metrics", "anatomical_consistency", "--clips", 1),
            *("--changes", "shuffled,reencode", "--judge-base-url", server.url),
        ]
        key = {"GEMINI_API_KEY": "a-key-for-the-loopback-server"}
        assert "about 4 calls" in probe.run(*flags, "--dry-run")
        assert "--max-cost 0 was reached" in probe.run(*flags, "--max-cost", 0, status=1, env=key)
        assert server.requests == []
        probe.run(*flags, status=3, env=key)
        assert 3 <= len(server.requests) <= 4  # the two shuffles of five frames may be alike
        # The replies about the clip do not answer for copies that are still to be made.
        assert "about 2 calls" in probe.run(*flags, "--changes", "black", "--dry-run")
    verdicts = Counter((cell["change"], cell["verdict"]) for cell in probe.cells().values())
    assert verdicts == {("shuffled", "fooled"): 2, ("reencode", "passed"): 1}


def test_short_copy_owes_the_rest_and_a_sheet_takes_the_references_place(probe):
    for row in probe.rows:
        row["reference_image_paths"] = write_picture(probe.folder / "a.png", next(edge(99)))
    probe.profile({"sharpness": {"falls": ["opening"], "holds": ["reference_sheet"]}})
    probe.run("--rows", 3)
    assert float(probe.cells()["sharpness", "opening"]["median_change"]) < -1
    rows = {row["model_name"]: row for row in commands.table(probe.output / "probe_manifest.csv")}
    assert {row["sample_id"] for row in rows.values()} == {"row3"}
    assert rows["reference_sheet"]["video_path"] == rows["original"]["video_path"]
    [sheet] = probe.output.glob("copies/*.png")
    assert sheet.name in rows["reference_sheet"]["reference_image_paths"]
    assert read_image(str(sheet)).shape == (240, 720, 3)


def test_clips_in_parts_are_probed_with_their_sound(probe):
    sound = write_sound(probe.folder / "a.wav", tone(0.2))
    probe.rows[0] |= {"audio_path": probe.folder / "lost.wav"}
    probe.rows[1] |= {"video_path": write_frames(probe.folder / "f", edge(99)), "audio_path": sound}
    probe.rows[2] |= {"audio_path": sound}
    assert "row 2 is passed over: lost.wav" in probe.run()
    pairs = commands.table(probe.output / "probe_pairs.csv")
    quieter = [pair["copy_path"] for pair in pairs if pair["change"] == "volume"]
    assert [read_sound(str(probe.output / path)).max() < 0.4 for path in quieter] == [True] * 2


def test_narrower_probe_is_refused_and_a_damaged_copy_is_made_again(probe):
    probe.run()
    cells, narrower = probe.cells(), ("--changes", "remux")
    for flags in (narrower, ("--clips", 1)):
        assert "--overwrite" in probe.run(*flags, status=2)
        assert probe.cells() == cells
    assert str(probe.folder) not in (probe.output / "probe.html").read_text()
    for copy in probe.output.glob("copies/remux-*"):
        copy.write_bytes(copy.read_bytes()[:900])
    probe.run(*narrower, "--overwrite")
    assert probe.cells() == {("sharpness", "remux"): cells["sharpness", "remux"]}


def test_estimate_counts_a_reference_sheet_that_is_still_to_be_made(probe):
    for row in probe.rows:
        row["reference_image_paths"] = write_picture(probe.folder / "a.png", next(edge(99)))
    probe.profile({"detail_preservation": {"holds": ["remux", "reference_sheet"]}})
    with JudgeServer() as server:
        flags = ["--metrics", "detail_preservation", "--clips", 1, "--judge", "gemini"]
        flags += ["--judge-base-url", server.url]
        key = {"GEMINI_API_KEY": "a-key-for-the-loopback-server"}
        probe.run(*flags, "--changes", "remux", env=key)
        assert "about 1 call," in probe.run(*flags, "--dry-run")
        paid = len(server.requests)
        probe.run(*flags, env=key)
        assert len(server.requests) == paid + 1
