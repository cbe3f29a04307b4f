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
        ({"reference_audio_2": "b.wav"}, "renumber"),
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
