"""The real worker, with checkpoints of the published layout."""

import numpy as np
import pytest

from metric_tools.contract import Code
from tests.clips import flat, tone, write_clip
from tests.tools.syncnet import synthetic
from tests.tools.syncnet.excerpts import pictures, speech
from tests.workers import serving

TASK = "speech_lip_synchronization"


def judged(keep, reason="The speaker faces the camera."):
    return {"stable_speaking_frontal_face": {"keep": keep, "score": 4 + keep, "reason": reason}}


@pytest.fixture(scope="module")
def clips(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    frames, voice = pictures(data, 1), speech(data, 3)
    write_clip(folder / "talking.mp4", frames, sound=voice[:16_000])
    write_clip(folder / "mute.mp4", frames)
    write_clip(folder / "tone.mp4", frames, sound=tone(1))
    write_clip(folder / "one_word.mp4", frames[:15], sound=voice[:9600])
    write_clip(folder / "speech_after_the_end.mp4", frames, sound=np.pad(voice, (24_000, 0)))
    write_clip(folder / "tiny.mp4", [flat(128, 160, 96)] * 25, sound=voice[:16_000])
    (folder / "text.mp4").write_text("not a clip")
    return folder


@pytest.fixture(scope="module")
def ask(venv, clips, one_face_models):
    with serving(venv, "syncnet", [clips], one_face_models) as ask:
        yield ask


@pytest.fixture(scope="module")
def kept(ask, clips):
    return ask(TASK, inputs=judged(True), video_path=clips / "talking.mp4")


def test_a_talking_head_is_scored(kept):
    assert kept.status == "scored", kept.reason
    (window,) = kept.details["windows"]
    assert window["box"] == list(synthetic.BOX)
    assert (kept.score, kept.raw_score) == (window["score"], window["lse_c"])
    for column in ("lse_c", "lse_d", "offset_frames"):
        assert kept.details[column] == window[column]
    assert kept.details["speech_share_scored"] == 1
    assert (kept.details["stable_face_filter"], kept.details["frontal_check"]) == ("kept", "passed")
    assert "unfiltered" not in kept.reason


def test_without_the_step_the_same_score_is_marked_unfiltered(ask, clips, kept):
    response = ask(TASK, {"detect_every": 5}, video_path=clips / "talking.mp4")
    assert response.details["windows"] == kept.details["windows"]
    assert response.details["stable_face_filter"] == "unfiltered"
    assert "unfiltered" in response.reason


def test_a_clip_that_the_judge_rejects_is_skipped_with_its_reason(ask, clips):
    response = ask(TASK, inputs=judged(False, "Seen in profile."), video_path=clips / "talking.mp4")
    assert response.code == Code.NOT_APPLICABLE
    assert response.reason.endswith("Seen in profile.")


@pytest.mark.parametrize("inputs", [None, judged(False)], ids=["unfiltered", "rejected"])
@pytest.mark.parametrize("clip", ["mute.mp4", "tone.mp4", "speech_after_the_end.mp4"])
def test_no_speech_is_missing_output_whatever_the_judge_said(ask, clips, clip, inputs):
    assert ask(TASK, inputs=inputs, video_path=clips / clip).code == Code.OUTPUT_MISSING


@pytest.mark.parametrize(("clip", "cause"), [("one_word.mp4", "0.8 s"), ("tiny.mp4", "160x96")])
def test_what_the_networks_cannot_take_is_skipped(ask, clips, clip, cause):
    response = ask(TASK, video_path=clips / clip)
    assert response.code == Code.NOT_APPLICABLE
    assert cause in response.reason


def test_a_damaged_clip_is_an_error_even_if_the_judge_rejected_it(ask, clips):
    assert ask(TASK, inputs=judged(False), video_path=clips / "text.mp4").code == Code.BAD_MEDIA


@pytest.mark.parametrize(
    "fault",
    [
        {"options": {"detect_every": 0}},
        {"options": {"models": {"face_detector": None}}},
        {"inputs": {"stable_speaking_frontal_face": {"score": 5}}},
    ],
)
def test_a_bad_request_is_refused(ask, clips, fault):
    assert ask(TASK, video_path=clips / "talking.mp4", **fault).code == Code.BAD_REQUEST
