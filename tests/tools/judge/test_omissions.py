"""Leaving out a line or a sound never beats getting it wrong."""

import pytest

TWO_LINES = '@Image1 says, "Good morning." Then @Image2 says, "Good night."'
TWO_SOUNDS = "A door slams, and footsteps are heard."


@pytest.fixture
def lines(gemini, server, folder):
    def lines(speakers, why="", **fields):
        server.answers = {f"speech_{n}": answer for n, answer in enumerate(speakers.split(), 1)}
        server.answers |= {"why_speech_1": why, "why_speech_2": why}
        images = [folder / "red.png", folder / "blue.png"]
        return gemini(
            "source_correctness", prompt=TWO_LINES, reference_image_paths=images, **fields
        )

    return lines


@pytest.mark.parametrize(
    ("speakers", "why", "score", "protocols", "calls"),
    [
        ("5 1", "", 3, 3, 1),
        ("5 N/A", "OMITTED", 3, 5, 2),
        ("5 N/A", "NARRATION", 5, 5, 2),
        ("5 N/A", "UNCLEAR", 5, 5, 2),
        ("N/A N/A", "OMITTED", 1, None, 2),
    ],
)
def test_line_that_is_never_spoken_earns_the_least(lines, speakers, why, score, protocols, calls):
    response = lines(speakers, why)
    assert (response.score, response.details["protocol_score"]) == (score, protocols)
    assert response.usage.calls == calls


@pytest.mark.parametrize(
    ("why", "code"), [("NARRATION", "not_applicable"), ("UNCLEAR", "output_missing")]
)
def test_clip_with_no_line_to_rate_is_a_skip(lines, why, code):
    response = lines("N/A N/A", why)
    assert (response.code, [i["verdict"] for i in response.details["items"]]) == (code, [why] * 2)


def test_mute_clip_earns_the_least_for_a_call_on_the_prompt_alone(lines, server, folder):
    assert lines("", "OMITTED", video_path=folder / "mute.mp4").score == 1
    [call] = server.requests
    assert {kind for kind, _ in call.parts} == {"text"} and "UNCLEAR" not in call.text


@pytest.fixture
def sounds(gemini, server):
    def sounds(heard, asked, **fields):
        event = {"sound": "a thud", "visible_cause": "a door", "reason": "At 1 s."}
        ratings = [
            [{"reason": "", "answer": answer, "doubtful": False} for answer in pair]
            for pair in heard.split()
        ]
        server.answers = {
            "sounds": [event | {"fit": fit, "timing": timing} for fit, timing in ratings],
            "asked": [event | {"answer": answer} for answer in asked.split()],
        }
        return gemini("visual_event_sound_alignment", prompt=TWO_SOUNDS, **fields)

    return sounds


@pytest.mark.parametrize(
    ("heard", "asked", "score", "protocols"),
    [
        ("55 52", "HEARD HEARD", 4, 4),
        ("55 11", "HEARD HEARD", 3, 3),
        ("55", "HEARD OMITTED", 3, 5),
        ("55", "HEARD NOT_SHOWN", 5, 5),
        ("", "OMITTED OMITTED", 1, None),
    ],
)
def test_visible_event_with_no_sound_earns_the_least(sounds, heard, asked, score, protocols):
    response = sounds(heard, asked)
    assert (response.score, response.details["protocol_score"]) == (score, protocols)


def test_judge_cannot_hear_an_event_in_a_mute_clip(sounds, server, folder):
    assert sounds("55", "HEARD", video_path=folder / "mute.mp4").score == 1
    assert len(server.requests) == 1


def test_silence_that_was_asked_for_is_not_applicable_and_costs_no_call(sounds, server, folder):
    response = sounds("", "", video_path=folder / "mute.mp4", has_sound=False)
    assert (response.code, server.requests) == ("not_applicable", [])
