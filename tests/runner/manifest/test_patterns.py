"""Prompts and clips in the layouts that generators and papers' pages use."""

from pathlib import Path

import pytest

from multiref_compass import InputError
from multiref_compass.manifest.builder import build_samples, model_folders

TABLE = "prompts.csv", "sample_id,prompt\np1,A dog barks.\np2,Rain.\n"
LINES = "prompts.txt", "A dog barks.\r\n\r\nRain.\r\n"


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def build(files, videos, prompts=TABLE, **options):
        Path(prompts[0]).write_text(prompts[1])
        for file in map(Path, files.split(";")):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        return build_samples(Path(prompts[0]), None, model_folders([videos]), **options)

    return build


@pytest.mark.parametrize(
    ("files", "videos", "prompts", "clips"),
    [
        ("m/video/p1_00001_.mp4;m/video/p2_00004_.mp4", "m", TABLE, "p1_00001_;p2_00004_"),
        ("m/p1_00001.mp4;m/p1_00001-audio.mp4", "m", TABLE, "p1_00001-audio;"),
        ("m/Rain.-0.mp4;m/A dog barks.-0.mp4", "m", LINES, "A dog barks.-0;Rain.-0"),
        ("m/p1_4s_448x256.mp4;m/p12_4s.mp4", "m/{id}*.mp4", TABLE, "p1_4s_448x256;"),
        ("m/a/p2.mp4;m/b/p1.mov", "m/*/{id}", TABLE, "p1;p2"),
        ("x/001.mp4;x/002.mp4", "m=x/{number}.mp4", LINES, "001;002"),
        ("m/v1.mp4", "m/v{index}.mp4", ("p.csv", "Prompt\nA dog.\nRain."), ";v1"),
        ("m/p1.mp4", "m", ("p.txt", "sample_id\tprompt\np1\tA dog."), "p1"),
    ],
)
def test_each_prompt_gets_its_clip(build, files, videos, prompts, clips):
    samples = build(files, videos, prompts)
    assert [Path(sample.video_path).stem for sample in samples] == clips.split(";")
    assert {sample.model_name for sample in samples} == {"m"}


def test_a_folder_for_each_prompt_gives_the_models_and_the_references(build):
    files = "P1/a.mp4;P1/b.mp4;P1/face.png;P1/10.wav;P1/2.wav;p2/b.mp4;p2/._c.mp4"
    prompts = "prompts.json", '{"P1": "A dog barks.", "p2": "Rain."}'
    samples = build(files, "{id}/{model}", prompts, references=Path("{id}/*"))
    assert [(s.sample_id, s.model_name, [Path(f).name for f in s.files()]) for s in samples] == [
        ("P1", "a", ["a.mp4", "face.png", "2.wav", "10.wav"]),
        ("P1", "b", ["b.mp4", "face.png", "2.wav", "10.wav"]),
        ("p2", "a", []),
        ("p2", "b", ["b.mp4"]),
    ]


@pytest.mark.parametrize(
    ("files", "videos", "prompts", "cause"),
    [
        ("m/0.mp4;m/1.mp4", "m/{number}.mp4", LINES, "and {index} from 0"),
        ("m/p1_a.mp4;m/p1_b.mp4", "m/{id}_*.mp4", TABLE, "keep one"),
        ("m/p1.mp4;m/A dog barks..mp4", "m", TABLE, "have one prompt"),
        ("m/p1.mp4", "m/{name}.mp4", TABLE, "is none of"),
        ("m/p1.mp4", "m/*.mp4", TABLE, "needs one of"),
        ("m/p1.mp4", "m/{id}.mov", TABLE, "no clip matches"),
        ("m/p1.mp4", "m", ("p.csv", "id,prompt\np1,A dog."), "if 'id' is it"),
    ],
)
def test_a_layout_in_doubt_is_refused(build, files, videos, prompts, cause):
    with pytest.raises(InputError, match=cause):
        build(files, videos, prompts)
