import re
from collections import Counter

import av
import numpy as np
import pytest

from metric_tools.media.sound import read_plain_mix
from metric_tools.media.video import Video
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.manifest.sample import Sample
from multiref_compass.rating.study import draw
from tests.clips import flat, tone, write_clip, write_frames, write_sound
from tests.commands import run as command
from tests.run_folders import write_run
from tests.runner.rating.rated_run import METRIC, data_of, key_of, quality_of, write_rated_run
from tests.runner.rating.rated_run import truth as true_quality


@pytest.fixture
def run(tmp_path):
    return write_rated_run(tmp_path)


def rate(run, *flags, name="study", status=0):
    result = command("rate", run, "--output", run.parent / name, *flags, status=status)
    return result.output if status else run.parent / name


def form_of(path):
    with av.open(path) as file:
        picture, sound = file.streams
        return (
            *(picture.codec_context.name, picture.width, picture.height, picture.average_rate),
            *(sound.codec_context.name, sound.sample_rate, sound.layout.name),
            *(str(part.metadata) for part in (file, picture, sound)),
        )


def test_nothing_in_the_folder_tells_a_generator_or_a_score(run):
    study = rate(run)
    files = [path for path in study.rglob("*") if path.is_file()]
    assert len(files) == 9  # the page, six clips and two references
    for path in files:
        text = path.name.encode() + path.read_bytes()
        assert not re.search(rb"ourmodel|rivalmodel|secretfolder|\d\.\d765|test-backend", text)
    assert len(set(map(form_of, study.glob("media/*.mp4")))) == 1


def test_names_and_their_order_cannot_be_worked_out_from_the_seed(run):
    first, second = (key_of(run, rate(run, name=name))["clips"] for name in "ab")
    assert list(first.values()) == list(second.values())
    assert not first.keys() & second.keys()
    prompts = data_of(run.parent / "a")["prompts"]
    assert all(prompt["screens"] == sorted(prompt["screens"]) for prompt in prompts)


def test_each_copy_is_its_keys_clip_as_long_and_as_loud(run):
    study = rate(run)
    for name, clip in key_of(run, study)["clips"].items():
        path = study / "media" / f"{name}.mp4"
        assert quality_of(path) == true_quality(clip["model_name"], int(clip["sample_id"][1:]))
        assert Video(str(path)).duration == pytest.approx(0.5, abs=0.02)
        level = np.sqrt(2 * np.mean(read_plain_mix(str(path))[2000:6000] ** 2))
        assert level == pytest.approx(0.5, abs=0.02)  # one generator's is mono, the other's stereo


def test_frames_with_sound_beside_them_are_shown_as_one_clip(tmp_path):
    write_frames(tmp_path / "frames", [flat(120)] * 4)
    sound = write_sound(tmp_path / "sound.wav", tone(0.5))
    row = {"video_path": str(tmp_path / "frames"), "audio_path": sound, "fps": 8}
    run = write_run(tmp_path / "run", {METRIC: {"a": [3]}}, sample=lambda *_: row)
    [path] = rate(run).glob("media/*")
    assert (quality_of(path), read_plain_mix(str(path)).max() > 0.4) == (3, True)


def test_a_prompt_rewritten_for_one_model_does_not_give_it_away(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [flat(80)] * 2)

    def sample(_, model):
        return {"video_path": clip, "prompt": "A cinematic cat." if model == "a" else "A cat."}

    run = write_run(tmp_path / "run", {METRIC: {model: [3] for model in "abc"}}, sample=sample)
    assert "differ in text" in command("rate", run, "--output", tmp_path / "study").output
    assert [prompt["text"] for prompt in data_of(tmp_path / "study")["prompts"]] == ["A cat."]


ROWS = [
    Sample(sample_id=f"p{prompt}", model_name=model, seed=seed)
    for prompt in range(80)
    for model in "abcd"
    for seed in "01"
]


def identities(drawn):
    return [clip.identity for prompt in drawn for clip in prompt.clips]


def test_draw_is_of_whole_prompts_and_follows_the_seed_alone():
    drawn = identities(draw(ROWS, "rate", 43, 0))
    assert Counter(model for _, model, _ in drawn) == dict.fromkeys("abcd", 10)
    assert len({prompt for prompt, _, _ in drawn}) == 10
    assert drawn == identities(draw(ROWS[::-1], "rate", 40, 0))
    assert drawn != identities(draw(ROWS, "rate", 40, 1))
    assert drawn == identities(draw(ROWS, "rate", None, 0))[:40]
    assert len(draw(ROWS, "rate", None, 0)) == 50


def test_every_prompt_and_seed_is_drawn_equally_often():
    counts = Counter(
        row for seed in range(400) for row in identities(draw(ROWS, "rate", 160, seed))
    )
    assert len(counts) == len(ROWS)
    assert 65 < min(counts.values()) <= max(counts.values()) < 135  # 100, give or take 4 deviations


def test_choices_show_each_clip_equally_often_and_meet_every_pair():
    screens = [s for prompt in draw(ROWS, "choose", None, 0) for s in prompt.screens("choose")]
    assert set(Counter(clip.identity for screen in screens for clip in screen).values()) == {2}
    assert len({frozenset(clip.model_name for clip in screen) for screen in screens}) == 6


def test_every_metric_has_a_question():
    assert (
        catalogue().questions.keys() >= catalogue().metrics.keys() | catalogue().companions.keys()
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--clips", "1"], "--clips must be at least 2"),
        (["--ask", "Is it good?"], "as NAME=TEXT"),
        (["--ask", "a=Good?", "--ask", "a=Bad?"], "a name of its own"),
        (["--metric", METRIC, "--metric", "b", "--question", "?"], "use --ask METRIC=TEXT"),
        (["--metric", "audio_quality"], "no score for 'audio_quality'; it has visual_quality"),
    ],
)
def test_bad_flags_are_named(run, flags, cause):
    assert cause in rate(run, *flags, status=2)


def test_a_users_metric_needs_a_question_and_a_choice_two_models(tmp_path):
    row = {"video_path": write_clip(tmp_path / "clip.mp4", [flat(80)] * 2)}
    run = write_run(tmp_path / "run", {"mine": {"a": [3], "b": ["error"]}}, sample=lambda *_: row)
    assert "give one with --question" in rate(run, status=2)
    assert "two models have a score" in rate(run, "--question", "?", "--mode", "choose", status=2)
    assert data_of(rate(run, "--question", "Good?"))["questions"] == ["Good?"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ourmodel-0.mp4", b"another", "ourmodel-0.mp4 has changed since it was scored"),
        ("ourmodel-0.mp4", None, "ourmodel-0.mp4 is missing"),
        ("ourmodel-face.png", b"no picture", "cannot be shown to raters: ourmodel-face.png"),
    ],
)
def test_a_file_that_is_not_as_it_was_leaves_no_page_and_no_key(run, name, content, cause):
    path = run.parent / "secretfolder" / name
    path.write_bytes(content) if content else path.unlink()
    assert cause in rate(run, status=2)
    assert not [*run.parent.glob("study/*"), *run.glob("rating_keys/*")]


def test_a_folder_in_use_or_the_keys_own_is_refused(run):
    assert "is in use" in rate(run, name="secretfolder", status=2)
    assert "is where the key goes" in rate(run, name="run/rating_keys", status=2)


def test_page_asks_several_questions_and_progress_is_told(run):
    flags = "--metric", METRIC, "--ask", "liking=Which is better, 1=1?"
    said = command("rate", run, "--output", run.parent / "study", *flags)
    asked = {METRIC: catalogue().questions[METRIC], "liking": "Which is better, 1=1?"}
    assert key_of(run, run.parent / "study")["questions"] == asked
    assert data_of(run.parent / "study")["questions"] == list(asked.values())
    assert "copying files: 8 of 8" in said.stderr
