"""The protocol's worked examples, and the edges of each rule."""

import numpy as np
import pytest

from metric_tools.contract import Code
from metric_tools.syncnet.rule import Sync, is_steady_frontal, speaker, typical_offset, window_score
from metric_tools.syncnet.tracks import FaceTrack, detection_frames, speech_windows
from metric_tools.syncnet.verdict import Speaker, Window, verdict


@pytest.mark.parametrize(
    ("lse_c", "lse_d", "score"),
    [
        (1.5, 13, 1),
        (4.25, 10, 3),
        (6, 8, 4.296970),
        (6.5, 9, 4.248485),
        (3, 8.5, 2.854545),
        (7, 7, 5),
        (0, 20, 1),
        (12, 4, 5),
    ],
)
def test_window_score(lse_c, lse_d, score):
    assert window_score(Sync(lse_c, lse_d, 0)) == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize(
    ("offset", "score"), [(3, 5), (-3, 5), (4, 4.428571), (-9, 1.571429), (10, 1), (-15, 1)]
)
def test_a_constant_delay_costs_however_confident_syncnet_is(offset, score):
    assert window_score(Sync(9, 6, offset)) == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize(
    ("faces", "chosen"),
    [
        ([(6.5, 9, 1), (3, 8.5, 0), (9, 6, 10)], 1),
        ([(9, 8, -2), (3, 8, 1)], 1),
        ([(3, 8, 1), (4, 8, -1)], 1),
        ([(2, 12, 11), (9, 6, -14)], 1),
    ],
)
def test_speaker(faces, chosen):
    assert speaker([Sync(*face) for face in faces]) == chosen


@pytest.mark.parametrize(("offsets", "typical"), [([0, 1, 14], 1), ([12, -12], -12), ([-4], -4)])
def test_early_and_late_windows_do_not_cancel(offsets, typical):
    assert typical_offset(offsets) == typical


@pytest.mark.parametrize(
    ("start", "end", "frame_count", "windows"),
    [
        (0.5, 5.1, 250, [range(12, 63), range(62, 113), range(112, 128)]),
        (0.386, 4.43, 250, [range(10, 60), range(60, 110)]),
        (0, 2.06, 50, [range(50)]),
    ],
)
def test_speech_is_cut_into_two_second_windows(start, end, frame_count, windows):
    assert speech_windows(start, end, frame_count) == windows


def test_detection_covers_both_ends_of_the_speech():
    windows = [range(12, 63), range(62, 90)]
    assert detection_frames(windows, 25) == [12, 37, 62, 87, 89]
    assert detection_frames(windows, 1) == list(range(12, 90))


FACE = (0.2, 0.2, 0.6, 0.6)


@pytest.mark.parametrize(
    ("faces", "passes"),
    [
        ([FACE] * 6 + [None] * 2, True),
        ([FACE] * 5 + [None] * 3, False),
        ([None] * 8, False),
        ([(0.4, 0.4, 0.27, 0.27)] * 8, False),
        ([(0.1, 0.1, 0.6, 0.6), (0.26, 0.26, 0.6, 0.6)] * 4, True),
        ([(0.1, 0.1, 0.6, 0.6), (0.28, 0.28, 0.6, 0.6)] * 4, False),
        ([FACE, (0.3, 0.3, 0.4, 0.4)] * 4, False),
    ],
)
def test_frontal_check(faces, passes):
    assert is_steady_frontal(faces) is passes


def spoken(frames, sync, frontal=True, tracked=None):
    track = FaceTrack(tracked or frames, np.array([[0.0, 0, 100, 100]] * len(tracked or frames)))
    return Window(frames, 1, Speaker(track, Sync(*sync), frontal))


def judge(*windows):
    return verdict(windows, (640, 360), filtered=True, detect_every=1)


def test_a_clip_scores_the_plain_mean_of_its_windows_and_reports_the_rest():
    response = judge(
        spoken(range(50), (7, 7, 0), tracked=range(45)),
        spoken(range(50, 75), (9, 6, 12)),
        spoken(range(100, 150), (1, 14, 0), frontal=False),
        Window(range(150, 180), faces=0),
        Window(range(200, 235), faces=2),
        Window(range(300, 310), faces=0),
    )
    assert (response.score, response.raw_score, response.details["lse_d"]) == (3, 8, 6.5)
    assert response.details["speech_share_scored"] == 70 / 200
    assert [window["outcome"] for window in response.details["windows"]] == [
        *("scored", "scored", "not_frontal"),
        *("offscreen_voice", "insufficient_track", "too_short"),
    ]


def test_findings_name_each_windows_fault_and_add_up_to_the_loss():
    response = judge(
        spoken(range(50), (7, 7, 0)),
        spoken(range(50, 100), (4.25, 10, 1)),
        spoken(range(100, 150), (7, 7, -9)),
        spoken(range(150, 200), (1.5, 13, 8)),
    )
    findings = response.details["findings"]
    assert [(finding["start"], finding["what"]) for finding in findings] == [
        (6, "the lips do not follow the speech"),
        (4, "the sound comes 360 ms after the lips"),
        (2, "the lips follow the speech only loosely"),
    ]
    assert sum(finding["cost"] for finding in findings) == pytest.approx(5 - response.score, 0.01)
    assert response.reason == "From 6.0 to 8.0 s, the lips do not follow the speech."


def test_a_face_that_never_passes_the_frontal_check_is_scored_and_flagged():
    response = judge(spoken(range(50), (4.25, 10, 0), frontal=False))
    assert (response.score, response.details["frontal_check"]) == (3, "failed")
    assert "failed the frontal check" in response.reason


@pytest.mark.parametrize(
    ("windows", "cause"),
    [
        ([Window(range(50), 0), Window(range(50, 60), 0)], "no face is found"),
        ([Window(range(50), 0), Window(range(50, 100), 1)], "stays in view"),
        ([Window(range(19), 0)], "0.8 s"),
    ],
)
def test_speech_that_cannot_be_scored_is_not_missing_output(windows, cause):
    response = judge(*windows)
    assert (response.code, response.details["speech_share_scored"]) == (Code.NOT_APPLICABLE, 0)
    assert cause in response.reason
