"""HDR and wide gamuts look as the same picture does in BT.709."""

import av
import numpy as np
import pytest

from metric_tools.judge.mp4 import anonymous_mp4
from metric_tools.judging.judge import content_of
from metric_tools.judging.material import checked_clip
from metric_tools.media import Video
from tests.clips import flat, write_clip, write_hdr

PQ, HLG, WIDE = 16, 18, 14
COLOURS = [(0, 0, 0), (40, 40, 40), (128, 128, 128), (190, 140, 110), (190, 60, 50), (60, 90, 180)]


def centres(path):
    video = Video(path)
    return np.array([frame[24, 32] for frame in video.frames(range(video.frame_count))], int)


@pytest.mark.parametrize("transfer", [PQ, HLG, WIDE])
def test_shadows_skin_and_colours_come_back(tmp_path, transfer):
    clip = write_hdr(tmp_path / "a.mp4", map(flat, COLOURS), transfer)
    assert np.abs(centres(clip) - COLOURS).max() <= 4


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_highlights_above_white_stay_apart(tmp_path, transfer):
    clips = [write_hdr(tmp_path / f"{n}.mp4", [flat(255)], transfer, n) for n in (203, 400, 950)]
    assert [centres(clip)[0, 1] for clip in clips] == pytest.approx([232, 246, 251], abs=1)


@pytest.mark.parametrize("tags", [{}, {"color_trc": "bt709", "color_primaries": "bt709"}])
def test_ordinary_clip_is_left_as_it_is_decoded(tmp_path, tags):
    clip = write_clip(tmp_path / "a.mp4", map(flat, [*COLOURS, 255]), options=tags)
    with av.open(clip) as container:
        decoded = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert np.array_equal(list(Video(clip).frames(range(7))), decoded)
    assert content_of(checked_clip(clip)) == ["", checked_clip(clip).digest, False]


def test_judge_gets_the_mapped_picture_and_no_reply_about_the_pale_one(tmp_path):
    clip = checked_clip(write_hdr(tmp_path / "a.mp4", map(flat, COLOURS), PQ, fps=6))
    (tmp_path / "sent.mp4").write_bytes(anonymous_mp4(clip, sound=False))
    assert not Video(str(tmp_path / "sent.mp4")).is_mapped()
    assert np.abs(centres(str(tmp_path / "sent.mp4")) - COLOURS).max() <= 6
    assert content_of(clip) != ["", clip.digest, False]
