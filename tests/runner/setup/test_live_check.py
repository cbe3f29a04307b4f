"""`doctor --live`, against a server that answers only from what it was really sent."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from multiref_compass.setup.live_check import WORDS
from tests.commands import run
from tests.judge_server import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, JudgeServer

PRO, FLASH = "gemini-3.1-pro-preview", "gemini-3.8-flash"
KEY = "a-key-for-the-loopback-server"
PALETTE = {(1, 0, 0): "red", (1, 1, 0): "yellow", (0, 0, 1): "blue"}
ONE_MODEL = ("--metrics", "anatomical_consistency")


def noticed(call):
    pictures = [np.array(Image.open(io.BytesIO(jpeg))) for jpeg in call.media("image")]
    has_sound = bool(call.media("audio"))
    for video in call.media("video"):
        with av.open(io.BytesIO(video)) as clip:
            has_sound = bool(clip.streams.audio)
            pictures += [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    colours = [PALETTE[tuple(picture[0, 0] // 128)] for picture in pictures]
    return {"colours": list(dict.fromkeys(colours)), "words": WORDS.upper() * has_sound}


@pytest.fixture
def server():
    with JudgeServer() as server:
        server.answers = noticed
        yield server


@pytest.fixture
def doctor(server):
    def doctor(*flags, status=0, key=KEY):
        said = run(
            *("doctor", "--live", "--runtime", "venv", "--judge-base-url", server.url),
            *("--metrics", "anatomical_consistency,detail_binding,detail_preservation", *flags),
            env={"GEMINI_API_KEY": key, "OPENAI_API_KEY": key},
            status=status,
        )
        assert KEY not in said.output
        return " ".join(said.stdout.split())

    return doctor


def test_each_model_is_asked_once_and_is_not_told_the_answers(doctor, server):
    said = doctor()
    assert [call.model for call in server.requests] == [PRO, FLASH]
    for model in (PRO, FLASH):
        for finding in (f"served as '{model}'", "saw the clip", "heard the clip", "billed 1,000"):
            assert f"ok gemini:{model} {finding}" in said
    cost = ((INPUT_TOKENS - CACHED_TOKENS) * 2 + CACHED_TOKENS * 0.2 + OUTPUT_TOKENS * 12) / 1e6
    assert f"out; ${cost:.4f}" in said and "calls: 2" in said
    assert not [c for c in server.requests if "voice" in c.text or "yellow" in c.text]


@pytest.mark.tools
def test_second_check_asks_again_and_finds_a_model_that_is_blind_deaf_or_another(doctor, server):
    doctor(*ONE_MODEL)
    server.answers = {"colours": ["red"], "words": "This is a\x1b[2J test of how it sounds."}
    server.tokens = lambda call: None
    said = doctor(*ONE_MODEL, "--judge-tier", "flex", status=1)
    assert server.requests[-1].tier == "flex"
    assert "gave no count of tokens" in said and "$0.0000" not in said
    assert f"problem gemini:{PRO} did not see the clip" in said
    assert f"problem gemini:{PRO} did not hear the clip" in said and "\x1b" not in said
    server.model_version = "gemini-3.6-flash"
    assert "answered by another model, gemini-3.6-flash" in doctor(*ONE_MODEL, status=1)


@pytest.mark.parametrize(
    ("flags", "finding"),
    [
        (("--judge-max-images", 2), "note openai:own was sent no sound"),
        pytest.param(("--judge-hears",), "ok openai:own heard the clip", marks=pytest.mark.sweep),
    ],
)
def test_server_that_takes_stills_is_checked_as_it_would_be_asked(doctor, flags, finding):
    said = doctor("--judge", "openai:own", "--judge-tier", "batch", *flags)
    assert "saw the clip" in said and finding in said
    assert "cost unknown" in said and "note batch not tried" in said
    assert ("may cost more than its estimate" in said) == ("--judge-max-images" in flags)


@pytest.mark.sweep
def test_refusal_is_a_problem_and_the_other_model_is_still_checked(doctor, server):
    server.faults = ["unknown_model"]
    said = doctor(status=1)
    assert "No such model" in said and f"ok gemini:{FLASH} saw the clip" in said


def test_nothing_is_sent_without_a_key_a_remote_judge_or_the_flag(doctor, server):
    assert "not asked: there is no key" in doctor(status=1, key="")
    doctor("--judge", "none", status=2)
    flags = ("--runtime", "venv", "--judge-base-url", server.url, *ONE_MODEL)
    run("doctor", *flags, env={"GEMINI_API_KEY": KEY})
    assert not server.requests
