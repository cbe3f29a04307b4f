"""A tool that runs by itself takes the same forms of clip as the runner."""

from pathlib import Path

import pytest

from metric_tools.contract import Code
from metric_tools.media import Video
from tests.clips import flat, write_animation, write_frames
from tests.workers import ROOT, serving


@pytest.fixture(scope="module")
def score(venv):
    with serving(venv, "brisque") as ask:
        yield lambda **sample: ask("visual_quality", **sample)


def test_animations_and_frames_score_as_the_same_frames_in_a_gif(score, tmp_path):
    video = Video(str(ROOT / "examples/media/faithful/demo_board1_001.mp4"))
    frames = [frame[::3, ::3, [1, 1, 1]] for frame in video.frames([0, 30, 60])]  # a GIF's greys
    gif = score(video_path=write_animation(tmp_path / "a.gif", frames))
    assert gif.status == "scored"
    for name in ("a.webp", "a.png"):
        assert score(video_path=write_animation(tmp_path / name, frames)) == gif
    assert score(video_path=write_frames(tmp_path / "frames", frames), fps=25) == gif


def test_sound_or_rate_that_cannot_be_used_is_not_ignored(score, tmp_path):
    frames = Path(write_frames(tmp_path / "frames", [flat(0), flat(9)]))
    assert score(video_path=frames, audio_path="a.wav").reason == "a.wav: there is no such file"
    assert score(video_path=frames, fps=0).code == Code.BAD_REQUEST
