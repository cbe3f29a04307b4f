import json

import jiwer
import numpy as np
import pytest

from metric_tools.contract import Code
from metric_tools.media import read_sound
from tests.tools.audiobox.tracks import clip_with
from tests.workers import ROOT, fetch_weights, serving

DEMO = ROOT / "examples/media/faithful"
OTHER_LINE = 'A narrator says, "The little dog was never seen in the village again."'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("whisper")


@pytest.fixture(scope="module")
def ask(venv, data, folder):
    fetch_weights("whisper")
    with serving(venv, "whisper", [data, folder, DEMO]) as ask:
        yield ask


@pytest.fixture(scope="module")
def listen(ask):
    return lambda clip, prompt: ask("speech_content_accuracy", video_path=clip, prompt=prompt)


@pytest.fixture(scope="module")
def error_rates(ask):
    """With no clip to listen to, so the transcript must be the earlier task's."""

    def error_rates(line, transcript):
        inputs = {"speech_content_accuracy": {"transcript": transcript}}
        tasks = ("word_error_rate", "character_error_rate")
        return [ask(task, inputs=inputs, spoken_lines=[line]) for task in tasks]

    return error_rates


@pytest.mark.parametrize("name", ["1-ovi.mp4", "1-veo.mp4"])
def test_real_clip_says_its_own_line_and_not_another(listen, data, name):
    prompt = json.loads((data / "t2av/prompts.json").read_text())[name]["prompt"]
    response = listen(data / "t2av" / name, prompt)
    assert response.score >= 4
    assert "cheerful little boy" in response.details["transcript"]
    assert response.details["languages"] == ["en"]
    assert listen(data / "t2av" / name, OTHER_LINE).score <= 2


def test_clip_without_dialogue_scores_1_with_no_invented_words(listen, data):
    response = listen(data / "t2av/268-wan26.mp4", OTHER_LINE)
    assert (response.score, response.details["transcript"]) == (1, "")


def test_quiet_speech_with_one_channel_inverted_is_heard(listen, folder):
    speech = read_sound(str(DEMO / "demo_board1_001.mp4")) / 30
    prompt = '@Image1 says, "The weather is clear and the rocket is ready to fly tonight."'
    assert listen(clip_with(np.array([speech, -speech]), folder / "a.mov"), prompt).score == 5


def test_mandarin_says_its_own_line_and_not_another(listen, data, folder):
    speech = read_sound(str(data / "mandarin/BAC009S0150W0145.flac"), generated=False)
    prompt = (
        "@Image1说：“最近三年这个指标呈现向下趋势。”@Image2说：“过去三十年中国经济的高速发展。”"
    )
    details = listen(clip_with(speech, folder / "a.mov"), prompt).details
    own, other = (item["score"] for item in details["items"])
    assert (own >= 4, other <= 2, details["languages"]) == (True, True, ["zh"])


@pytest.mark.parametrize("track", [None, np.full(16_000, 0.1)], ids=["no track", "offset"])
def test_clip_with_nothing_to_hear_scores_1(listen, folder, track):
    response = listen(clip_with(track, folder / "mute.mov"), OTHER_LINE)
    assert (response.score, response.reason) == (1, "No speech is heard.")


def test_damaged_clip_is_an_error_and_not_a_1(listen, folder):
    (folder / "damaged.mp4").write_text("not a video")
    assert listen(folder / "damaged.mp4", OTHER_LINE).code == Code.BAD_MEDIA


@pytest.mark.parametrize("prompt", ['A sign reads "Open".', '@Image1 says, "Hmm..."'])
def test_prompt_without_spoken_words_is_not_applicable(listen, data, prompt):
    assert listen(data / "t2av/1-veo.mp4", prompt).code == Code.NOT_APPLICABLE


def test_each_line_is_rated_even_past_whispers_window(listen, folder):
    first, second = (read_sound(str(DEMO / f"demo_board{n}_001.mp4")) for n in (1, 2))
    clip = clip_with(np.concatenate([first, np.zeros(30 * 16_000), second]), folder / "long.mov")
    lines = [
        "The weather is clear and @Image2 is ready to fly tonight.",
        "AFTER a long day at work... I always want some hot coffee!",
        "Goodbye, everybody.",
    ]
    response = listen(clip, " ".join(f'@Image1 says, "{line}"' for line in lines))
    items = [(item["question"], item["score"]) for item in response.details["items"]]
    assert items == list(zip(lines, [5, 5, 1], strict=True))
    assert (response.score, response.raw_score) == (3, pytest.approx(11 / 3))


@pytest.mark.parametrize(
    ("line", "transcript", "wanted", "heard"),
    [
        ("*sighs* I’m twenty-two.", "I am 22!", "i am 22", "i am 22"),
        ("The colour is red.", "Color is a bed", "the color is red", "color is a bed"),
        ("Go.", "Go, go, go home.", "go", "go go go home"),
        ("Wait for me...", "Wait, for me.", "wait for me", "wait for me"),
        ("Wait for me.", "Wait... for me…", "wait for me", "wait for me"),
        ("Good morning.", "", "good morning", ""),
        ("Привет, мир!", "привет миру", "привет мир", "привет миру"),
        ("मेरा दिल", "मेरा दाल", "मेरा दिल", "मेरा दाल"),
    ],
)
def test_error_rates_are_jiwers(error_rates, line, transcript, wanted, heard):
    expected = [jiwer.wer(wanted, heard), jiwer.cer(wanted, heard)]
    responses = error_rates(line, transcript)
    assert [response.raw_score for response in responses] == pytest.approx(expected)
    assert [r.score for r in responses] == pytest.approx([max(1, 5 - 4 * e) for e in expected])


def test_chinese_is_counted_in_simplified_characters(error_rates):
    words, characters = error_rates("苹果表，配 Apple Pay。", "蘋果錶 陪apple play")
    assert (words.raw_score, characters.raw_score) == pytest.approx((2 / 6, 2 / 12))


@pytest.mark.parametrize("line", ["Hello, @Image2!", "Hmm..."])
def test_line_whose_words_are_not_known_has_no_error_rate(error_rates, line):
    assert {response.code for response in error_rates(line, "Hello")} == {Code.NOT_APPLICABLE}
