"""Frames, animations and sound beside the video, through a whole run."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.clips import numbered, tone, write_animation, write_clip, write_frames, write_sound
from tests.commands import per_sample, records, run, table, write_manifest
from tests.runner.toys import Toy

# A user's own tool, which knows only ordinary video files.
TOOL = """
import av, json, sys
for line in sys.stdin:
    request = json.loads(line)
    response = {"status": "done", "output": {"contract": 1, "tasks": ["toy"]}}
    if request["task"] == "toy":
        with av.open(request["sample"]["video_path"]) as clip:
            seconds = {s.type: round(float(s.duration * s.time_base), 3) for s in clip.streams}
        response = {"status": "scored", "score": 3, "details": seconds}
    print(json.dumps({"id": request["id"], **response}), flush=True)
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(tmp_path / "root"))
    (tmp_path / "tool.py").write_text(TOOL)
    write_frames(tmp_path / "frames", numbered(12))
    write_animation(tmp_path / "a.webp", numbered(5))
    write_clip(tmp_path / "a.mp4", numbered(25))
    write_sound(tmp_path / "a.wav", tone(2))
    return Toy(tmp_path, {"command": [sys.executable, str(tmp_path / "tool.py")]})


def listed(toy, *rows):
    cells = [dict(zip(("video_path", "audio_path", "fps"), row, strict=False)) for row in rows]
    named = [{"sample_id": f"p{n}", "model_name": "m"} | row for n, row in enumerate(cells)]
    write_manifest(toy.manifest, named)


def made(toy):
    return {path: path.stat().st_mtime_ns for path in toy.cache.glob("clips/*/*")}


def test_any_tool_gets_one_clip_and_the_record_names_the_users_files(toy, tmp_path):
    rows = [("frames",), ("frames", "a.wav", "6"), ("a.webp",), ("a.mp4", "a.wav"), ("a.mp4",)]
    listed(toy, *rows)
    toy.run("--dry-run")
    assert not made(toy)
    assert "24 a second is taken; give it in a column fps: row 2\n" in toy.run().output
    assert [record["details"] for record in records(toy.output)] == [
        {"video": 0.5},
        {"video": 2, "audio": 2},
        {"video": 0.2},
        {"video": 1, "audio": 2},
        {"video": 1},
    ]
    own = [str(tmp_path / row[0]) for row in rows]
    assert [row["video_path"] for row in per_sample(toy.output, "toy").values()] == own
    assert [row["video_path"] for row in table(toy.output / "input_manifest.csv")] == own
    assert str(toy.cache) not in (toy.output / "samples.jsonl").read_text()

    clips, again = made(toy), Toy(tmp_path)
    again.output = tmp_path / "again"
    repeat = ("evaluate", "--repeat", toy.output, "--output", again.output)
    assert "changed" not in run(*repeat, "--result-cache", toy.cache).output
    assert (again.work["tasks_run"], made(toy), len(clips)) == (0, clips, 4)
    write_frames(tmp_path / "frames", numbered(1), start=13)
    said = run(*repeat, "--result-cache", toy.cache, status=2).output
    assert "of 2 rows have changed" in said and "--rescore" in said
    run("evaluate", "--rescore", *repeat[2:], "--result-cache", toy.cache)
    assert records(again.output)[0]["details"] == {"video": 0.542}


def test_key_covers_the_frames_the_sound_and_the_rate_but_no_name(toy, tmp_path):
    def tasks_run(*rows):
        listed(toy, *rows)
        toy.run("--overwrite")
        return toy.work["tasks_run"]

    assert tasks_run(("frames", "a.wav", "12"), ("a.mp4",)) == 2
    write_frames(tmp_path / "renamed", numbered(12), "f{:03}.png", start=0)
    assert tasks_run(("renamed", "a.wav", "12.0"), ("a.mp4", "", "30")) == 0
    assert tasks_run(("frames", "a.wav", "16"), ("a.mp4", "a.wav")) == 2
    write_sound(tmp_path / "a.wav", tone(1))
    write_frames(tmp_path / "renamed", numbered(1), "f{:03}.png", start=5)
    assert tasks_run(("frames", "a.wav", "16"), ("a.mp4", "a.wav")) == 2
    assert tasks_run(("renamed", "a.wav", "16")) == 1


def test_a_part_that_is_damaged_or_missing_is_an_error_of_its_row_alone(toy, tmp_path):
    (tmp_path / "empty").mkdir()
    Path(write_frames(tmp_path / "cut", numbered(3)), "2.png").write_text("half")
    listed(toy, ("a.mp4", "lost.wav"), ("empty",), ("cut",), ("lost.mp4", "a.wav"), ("a.webp",))
    assert "audio_path is missing" in toy.run(status=1).output
    assert toy.outcomes() == ["bad_media"] * 3 + ["output_missing", 3]
    names = ["lost.wav", "empty", "cut/2.png"]
    assert [record["reason"].split(":")[0] for record in records(toy.output)[:3]] == names
    assert len(made(toy)) == 1
    output = run("validate", "--input", toy.manifest, status=1).output
    assert all(f"error: row {row}: {name}: " in output for row, name in enumerate(names, 2))


def test_validate_remarks_on_parts_that_do_not_fit(toy):
    listed(toy, ("frames", "a.wav", "6"), ("frames", "a.wav", "12"), ("a.mp4", "", "16"))
    output = run("validate", "--input", toy.manifest).output
    assert "row 3: the picture lasts 1.0 s, and the sound in audio_path 2.0 s" in output
    assert "row 4: fps is 16, but the clip states 25" in output
    assert "row 2" not in output


def test_cache_that_cannot_take_the_clip_is_named(toy):
    listed(toy, ("frames",))
    toy.cache.mkdir()
    (toy.cache / "clips").touch()
    assert "choose another --result-cache" in toy.run(status=2).output


def test_sound_and_rate_are_the_generators_own_to_compare(toy):
    rows = [
        {"sample_id": f"p{n}", "model_name": model, "prompt": f"Cat {n}."} | output
        for n in range(12)
        for model, output in {
            "old": {"video_path": "a.mp4"},
            "new": {"video_path": "frames", "audio_path": "a.wav", "fps": 6},
        }.items()
    ]
    write_manifest(toy.manifest, rows)
    toy.run()
    models = ("--baseline-model", "old", "--candidate-model", "new")
    run("compare", toy.output, toy.output, *models, "--margin", "1")
    assert json.loads((toy.output / "samples.jsonl").read_text().splitlines()[1])["fps"] == 6


def test_dry_run_prices_a_clip_in_parts_as_it_does_the_whole(toy):
    def quote(*row):
        listed(toy, row)
        judged = ("--profile", "reference", "--metrics", "anatomical_consistency")
        return toy.run("--dry-run", *judged, "--judge", "gemini").stdout

    whole = quote("a.mp4")
    assert whole == quote("frames", "", "12") == quote("a.mp4", "a.wav") != quote("frames", "", "1")
    assert not made(toy)


def test_damaged_joined_clip_is_joined_again(toy):
    listed(toy, ("frames", "a.wav", "6"))
    toy.run()
    [clip] = made(toy)
    whole = clip.read_bytes()
    clip.write_bytes(whole[: len(whole) // 2])
    shutil.rmtree(toy.cache / "tasks")
    toy.run()
    assert (toy.outcomes(), clip.read_bytes()) == ([3], whole)


def test_sound_gives_frames_their_rate_or_the_manifest_is_refused(toy, tmp_path):
    write_frames(tmp_path / "sixteen", numbered(32))
    listed(toy, ("sixteen", "a.wav"))
    assert "is taken" not in toy.run().output
    assert records(toy.output)[0]["details"] == {"video": 2, "audio": 2}
    listed(toy, ("sixteen", "a.wav"), ("frames", "a.wav"))
    for refused in (toy.run(status=2), run("validate", "--input", toy.manifest, status=2)):
        assert "row 3: frames: its 12 frames and its 2.00 s of sound fit no" in refused.output


def test_clip_that_only_the_worker_cannot_find_is_not_the_generators_fault(toy, tmp_path):
    absent = '{"status": "error", "code": "bad_media", "reason": "a.mp4: there is no such file"}'
    scored = '{"status": "scored", "score": 3, "details": seconds}'
    (tmp_path / "tool.py").write_text(TOOL.replace(scored, absent))
    listed(toy, ("a.mp4",))
    toy.run(status=1)
    assert toy.outcomes() == ["tool_failed"]
