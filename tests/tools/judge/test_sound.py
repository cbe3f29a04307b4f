"""A judge that rates sound gets what a listener hears."""

import io

import av
import numpy as np
import pytest

from tests.clips import numbered, tone, write_clip

BELL = {"checklist": {"audio": ["Is a bell heard?"]}}


def loudest_in_mono(call):
    """As a service that mixes the channels down would hear it."""
    [sent] = call.media("audio") or call.media("video")
    with av.open(io.BytesIO(sent)) as container:
        mono = av.AudioResampler("flt", "mono")
        frames = (out for frame in container.decode(audio=0) for out in mono.resample(frame))
        return max(np.abs(frame.to_ndarray()).max() for frame in frames)


def test_inverted_channel_is_still_heard(either, server, folder):
    path = folder / "inverted.mp4"
    write_clip(path, numbered(25), sound=np.stack([tone(1), -tone(1)]))
    either("anatomical_consistency", {"hears": True}, video_path=path)
    either("audio_task_following", {"hears": True}, inputs=BELL, video_path=path)
    as_it_is, remixed = map(loudest_in_mono, server.requests)
    assert as_it_is < 0.05 and remixed > 0.3


@pytest.mark.parametrize("level", [0, 0.1], ids=["silence", "a constant"])
def test_track_with_nothing_audible_is_no_track(either, server, folder, level):
    path = folder / f"level {level}.mp4"
    write_clip(path, numbered(50), sound=np.full(32_000, level, np.float32))
    heard = either("audio_task_following", {"hears": True}, inputs=BELL, video_path=path)
    face = either("stable_speaking_frontal_face", {"hears": True}, video_path=path)
    assert (heard.score, face.code, server.requests) == (1, "output_missing", [])
    assert either("anatomical_consistency", {"hears": True}, video_path=path).score == 5
