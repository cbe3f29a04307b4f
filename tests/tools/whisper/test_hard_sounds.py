"""Sounds that users have reported as misheard, muxed as AAC."""

import math
from pathlib import Path

import numpy as np
import pytest

from metric_tools.media import SAMPLE_RATE, read_sound
from tests.clips import numbered, write_clip, write_sound
from tests.workers import fetch_weights, run_script, serving

HERE = Path(__file__).parent
MAN = "I really liked that account of himself better than anything else he said."
WOMAN = "But I am hugely pleased that you have seen my lady."
CHINESE = "那么直接发放现金会是最有效的方式。"
BREAD = "The bread is ready."


def pause(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def made(name):
    return read_sound(str(HERE / f"sounds/{name}.flac"), generated=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hard_sounds")


@pytest.fixture(scope="module")
def ask(venv, data, folder):
    fetch_weights("whisper")
    with serving(venv, "whisper", [data, folder]) as ask:
        yield ask


@pytest.fixture(scope="module")
def listen(ask, folder):
    def listen(parts, *lines):
        """The response on the speech, and the word error rate."""
        sound = np.concatenate(parts)
        frames = numbered(math.ceil(len(sound) / SAMPLE_RATE))
        clip = Path(write_clip(folder / "clip.mp4", frames, fps=1, sound=sound))
        row = {"video_path": clip, "prompt": " ".join(f'A man says, "{line}"' for line in lines)}
        return ask("speech_content_accuracy", **row), ask("word_error_rate", **row).raw_score

    return listen


@pytest.fixture(scope="module")
def said(data):
    def read(path):
        return read_sound(str(data / path), generated=False)

    chinese = 4 * read("mandarin/BAC009S0150W0193.flac")
    loud = np.flatnonzero(np.abs(chinese) > 0.02)
    return {
        MAN: read("speakers/1688/1688-142285-0003.flac"),
        WOMAN: read("speakers/3080/3080-5032-0000.flac"),
        CHINESE: chinese[loud[0] : loud[-1]],
    }


@pytest.mark.parametrize(
    ("first", "seconds", "second"), [(MAN, 0.2, CHINESE), (MAN, 0.4, CHINESE), (CHINESE, 0.2, MAN)]
)
def test_second_language_is_heard_after_a_short_pause(listen, said, first, seconds, second):
    tight = said | {MAN: said[MAN][8800:75_200]}
    response, rate = listen([tight[first], pause(seconds), tight[second]], first, second)
    assert response.score >= 4
    assert rate < 0.05


def test_unasked_sentence_in_another_language_costs_where_it_is_said(listen, said):
    response, rate = listen([said[MAN][8800:75_200], pause(0.2), said[CHINESE]], CHINESE)
    assert (response.score, rate) == (4, pytest.approx(0.81, abs=0.01))
    [finding] = response.details["findings"]
    assert (finding["start"], finding["end"], finding["cost"]) == pytest.approx((0, 4, 1), abs=0.2)


def test_short_line_keeps_its_language_beside_a_long_one(listen, said):
    response, rate = listen([made("bread"), pause(2), said[CHINESE]], BREAD, CHINESE)
    assert (response.score, rate) == (5, 0)


def test_lines_said_at_once_are_flagged_and_spared_but_other_lines_are_not(listen, said):
    both = said[MAN][: len(said[WOMAN])] + said[WOMAN]
    sound = [both, said[MAN][len(both) :]]
    response, _ = listen(sound, MAN, WOMAN)
    assert (response.score, response.details["flags"]) == (4, ["overlapping_speech"])
    others = "Please close the window before the rain starts.", "We sail for France in the morning."
    assert listen(sound, *others)[0].score == 1


def test_an_echo_is_no_second_voice(ask, folder, data):
    sound = read_sound(str(data / "references/r2av-3/wan26.mp4"))
    sound = np.tanh(7 * sound / np.abs(sound).max())
    echoing = (sound + 0.66 * np.roll(sound, round(0.14 * SAMPLE_RATE))) / 2
    clip = Path(write_clip(folder / "echo.mp4", numbered(5), sound=echoing, fps=1))
    lines = ["Option A gives us flexibility.", "I agree. Let's go with the other one."]
    response = ask("speech_content_accuracy", video_path=clip, spoken_lines=lines)
    assert response.details["flags"] == []
    assert response.details["items"][1]["score"] < 4


@pytest.mark.parametrize(("line", "score"), [("Cut!", 5), ("Stop!", 1)])
def test_one_brief_word_is_heard(listen, line, score):
    assert listen([pause(1), made("cut"), pause(1.8)], line)[0].score == score


@pytest.mark.parametrize("line", ["私は猫が大好きです。", "わたしはネコがだいすきです。"])
def test_japanese_line_may_be_written_in_any_script(listen, line):
    response, rate = listen([pause(0.5), made("cats"), pause(0.5)], line)
    assert (response.score, rate) == (5, 0)


@pytest.mark.parametrize(
    ("line", "transcript"),
    [
        ("오늘은 할 수 있어요.", "오늘은 할수있어요."),
        ("빵 이 다 구 워 졌 어 요 .", "빵이 다 구워졌어요."),
        ("ネコ", "ねこ"),
    ],
)
@pytest.mark.parametrize("task", ["word_error_rate", "character_error_rate"])
def test_what_cannot_be_heard_is_no_error(ask, task, line, transcript):
    inputs = {"speech_content_accuracy": {"transcript": transcript}}
    assert ask(task, inputs=inputs, spoken_lines=[line]).raw_score == 0


@pytest.mark.parametrize(
    ("line", "score"), [("The night eight there flower.", 5), ("The knight ate their floor.", 4)]
)
def test_words_count_as_they_sound(listen, line, score):
    assert listen([pause(0.3), made("knight"), pause(0.3)], line)[0].score == score


@pytest.mark.parametrize(
    ("line", "score"), [("Eye sea the see buy the peer.", 5), ("Eye sea the see buy the road.", 4)]
)
def test_many_homophones_in_a_row_are_paired_by_their_sound(listen, line, score):
    assert listen([pause(0.3), made("pier"), pause(0.3)], line)[0].score == score


def test_floating_point_sound_above_full_scale_scores_the_same(ask, folder, said):
    picture = Path(write_clip(folder / "picture.mp4", numbered(5), fps=1))

    def score(gain):
        sound = write_sound(folder / f"{gain}.wav", said[MAN] * gain, codec="pcm_f32le")
        row = {"video_path": picture, "audio_path": Path(sound), "spoken_lines": [MAN]}
        return ask("speech_content_accuracy", **row).score

    assert score(8) == score(1) == 5


@pytest.mark.parametrize("barking", ["1-32318-A.ogg", "1-59513-A.ogg"])
def test_words_invented_over_noise_are_not_charged(listen, data, barking):
    noise = read_sound(str(data / "sounds/clips" / barking), generated=False)
    response, rate = listen([made("bread"), pause(1), noise], BREAD)
    assert (response.score, rate) == (5, 0)


def test_music_says_no_line(listen):
    times = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
    notes = 220 * 2 ** (np.array([0, 4, 7, 9, 12, 7, 2, 4])[(times * 2).astype(int)] / 12)
    phases = 2 * np.pi * np.cumsum(notes * (1 + 0.01 * np.sin(35 * times))) / SAMPLE_RATE
    tune = 0.1 * sum(np.sin(n * phases) / n for n in range(1, 9))
    assert listen([tune], "Thank you.")[0].score == 1
    assert listen([made("bread"), tune], BREAD)[0].score == 5


@pytest.mark.parametrize(("start", "end"), [(0, 1.4), (3.9, 5.1)])
def test_muted_words_are_found_where_they_start(listen, said, start, end):
    sound = said[MAN].copy()
    sound[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] = 0
    response, _ = listen([sound], MAN)
    [finding] = response.details["findings"]
    assert finding["start"] == pytest.approx(start, abs=0.2)
    assert finding["cost"] == 5 - response.score > 0
    assert finding["what"] in response.reason


def test_unsaid_line_is_missing_after_the_one_before_it(listen):
    [finding] = listen([made("bread"), pause(3)], BREAD, "Come and eat.")[0].details["findings"]
    assert (finding["start"], finding["end"]) == pytest.approx((0.9, 3.9), abs=0.2)


def test_same_sound_track_in_three_clips_gets_the_same_score(ask, data):
    row = {"spoken_lines": ["Jackson, I do not do that."]}
    for name in ("humo", "hunyuan", "ours"):
        clip = data / f"references/ra2v-2/{name}.mp4"
        assert ask("speech_content_accuracy", video_path=clip, **row).score == 5, name


def test_short_cuts_leave_what_whisper_writes(venv, data):
    fetch_weights("whisper")
    clip = data / "speakers/3080/3080-5032-0000.flac"
    found = run_script(venv, "whisper", HERE / "short_cuts.py", clip, WOMAN, folders=[data])
    assert found["unthinned_error"] < 1e-3
    assert found["log_chance"] == pytest.approx(found["librarys_log_chance"], abs=0.3)
    assert set(found["texts"]) == {found["librarys_text"]}
