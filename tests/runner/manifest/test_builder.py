"""`manifest`, on records and folders as people and generators leave them."""

import json
import unicodedata
from pathlib import Path

import pytest

from multiref_compass.manifest.reader import read_manifest
from tests.clips import (
    flat,
    numbered,
    tone,
    write_animation,
    write_clip,
    write_frames,
    write_picture,
    write_sound,
)
from tests.commands import run


@pytest.fixture
def build(tmp_path):
    (tmp_path / "out").mkdir()

    def build(*records, status=0):
        lines = [json.dumps({"sample_id": "s", "prompt": "Hi"} | record) for record in records]
        (tmp_path / "samples.jsonl").write_text("\n".join(lines))
        files = ("--samples", tmp_path / "samples.jsonl", "--output", tmp_path / "m.csv")
        output = run("manifest", *files, "--videos", tmp_path / "out", status=status).output
        return output if status else (read_manifest(tmp_path / "m.csv"), output)

    return build


@pytest.mark.parametrize(
    ("record", "voices"),
    [
        ({"reference_audio_path": "a.wav"}, "a.wav"),
        ({"reference_audio_1": "a.wav", "reference_audio_2": None}, "a.wav"),
        ({"reference_audio_2": "b.wav", "reference_audio_1": "a.wav"}, "a.wav b.wav"),
        ({"reference_audio_path": ["a.wav", "b.wav"]}, "a.wav b.wav"),
    ],
)
def test_columns_that_a_record_has_are_carried_over(build, tmp_path, record, voices):
    (tmp_path / "out/s.mp4").touch()
    more = {"prompt": "@Audio1", "reference_json_path": "r.json", "spoken_lines": ["Hi."]}
    [sample], output = build(record | more)
    paths = tuple(f"{tmp_path}/{name}" for name in voices.split())
    assert sample.reference_audio_path == (paths if len(paths) > 1 else paths[0])
    assert sample.reference_json_path == f"{tmp_path}/r.json"
    assert sample.spoken_lines == [{"speaker": "", "text": "Hi."}]
    assert "lacks" not in output


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"audio_2": "a.wav", "reference_audio_2": "b.wav"}, "different files"),
        ({"reference_audio_1": "a.wav", "reference_audio_path": "b.wav"}, "different files"),
        ({"image_1": "https://example.invalid/a.png"}, "is a URL"),
    ],
)
def test_record_in_doubt_is_refused(build, record, cause):
    assert cause in build(record, status=2)


def test_every_form_of_output_is_found(build, tmp_path):
    out = tmp_path / "out"
    for name in ("pair", "beside", "own-audio", "own", unicodedata.normalize("NFD", "café")):
        write_clip(out / f"{name}.mp4", numbered(3))
    for name in ("pair-audio", "loud"):
        write_clip(out / f"{name}.mp4", numbered(3), sound=tone(0.5))
    for name in ("beside", "loud", "frames"):
        write_sound(out / f"{name}.wav", tone(0.5))
    for name in ("pair", "webp", "still"):
        write_picture(out / f"{name}.png", flat(9))
    for name in ("webp.webp", "apng.png", "loud.webp"):
        write_animation(out / name, numbered(3))
    for name in ("frames", "loud"):
        write_frames(out / name, numbered(3))
    expected = {
        "pair": ["pair-audio.mp4"],
        "own": ["own.mp4"],
        "own-audio": ["own-audio.mp4"],
        "beside": ["beside.mp4", "beside.wav"],
        "loud": ["loud.mp4"],
        "webp": ["webp.webp"],
        "apng": ["apng.png"],
        "frames": ["frames", "frames.wav"],
        "still": [],
        "café": [unicodedata.normalize("NFD", "café.mp4")],
    }
    samples, output = build(*({"sample_id": name} for name in expected))
    assert {
        s.sample_id: [p.removeprefix(f"{out}/") for p in s.files()] for s in samples
    } == expected
    assert "2 silent clips get the sound beside them" in output
    assert "match no sample_id" not in output


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        ("a-10 a-2 b-2", "a:2:a-2 a:10:a-10 b:2:b-2 b:10: a-1:2: a-1:10:"),
        ("a_seed7 a-1-seed-7 b-7 b-7-audio", "a:7:a_seed7 b:7:b-7-audio a-1:7:a-1-seed-7"),
        ("a-41 a-97 b-3", "a:41:a-41 a:97:a-97 b:3:b-3 a-1::"),  # each prompt has its own seeds
        ("a a-0 a-1", "a::a b:: a-1::a-1"),  # a whole name wins
    ],
)
def test_seeds_come_from_the_names_and_a_missing_one_keeps_its_row(build, tmp_path, names, rows):
    for name in names.split():
        (tmp_path / f"out/{name}.mp4").touch()
    samples, output = build(*({"sample_id": name, "prompt": name} for name in ("a", "b", "a-1")))
    assert [f"{s.sample_id}:{s.seed}:{Path(s.video_path).stem}" for s in samples] == rows.split()
    assert ("match no sample_id" in output) == ("a-0" in names)


def test_two_names_for_one_seed_are_refused(build, tmp_path):
    for name in ("s-1.mp4", "s_seed1.mp4"):
        (tmp_path / "out" / name).touch()
    assert "have one seed; keep one" in build({}, status=2)


def test_the_data_sets_csv_gives_the_manifest_that_its_jsonl_does(build, tmp_path):
    (tmp_path / "out/007.mp4").touch()
    samples, _ = build({"sample_id": "007", "prompt": "Café, @Image1", "image_1": "a.png"})
    text = 'sample_id,prompt,image_1,image_2\n007,"Café, @Image1",a.png,\n'
    (tmp_path / "samples.csv").write_text(text, "cp1252")
    files = ("--samples", tmp_path / "samples.csv", "--output", tmp_path / "n.csv")
    run("manifest", *files, "--videos", tmp_path / "out", "--encoding", "cp1252")
    assert read_manifest(tmp_path / "n.csv") == samples


def test_gap_in_the_references_is_closed_and_each_mention_keeps_its_file(build, tmp_path):
    (tmp_path / "out/s.mp4").touch()
    files = {"image_1": "", "image_2": "b.png", "image_3": "c.png", "reference_video_1": "v.mp4"}
    texts = {"prompt": "@Image3 greets @Image2 and @Video1.", "chinese_prompt": "@Image3说"}
    lines = {"spoken_lines": [{"speaker": "@Image3", "text": "Hi."}]}
    [sample], output = build(files | texts | lines, files | {"sample_id": "t", "prompt": "@Image1"})
    assert [Path(path).name for path in sample.reference_image_paths] == ["b.png", "c.png"]
    assert (sample.prompt, sample.chinese_prompt) == (
        "@Image2 greets @Image1 and @Video1.",
        "@Image2说",
    )
    assert sample.spoken_lines == [{"speaker": "@Image2", "text": "Hi."}]
    assert "row 2 is left out: it names @Image1, but it has only @Image2, @Image3" in output
