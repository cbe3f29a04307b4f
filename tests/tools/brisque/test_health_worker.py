import numpy as np
import pytest

from tests.clips import flat, numbered, write_clip
from tests.workers import serving


@pytest.fixture(scope="module")
def check(venv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("health")
    with serving(venv, "brisque", [folder]) as ask:

        def check(frames, **row):
            write_clip(folder / "clip.mp4", frames, options={"qp": "0"})
            return ask("clip_health", video_path=folder / "clip.mp4", **row)

        yield check


def test_only_a_row_that_asks_for_silence_may_have_no_sound(check):
    assert check(numbered(1)).details["missing_sound_share"] == 1
    assert "missing_sound_share" not in check(numbered(1), has_sound=False).details
    speaks = check(numbered(1), has_sound=False, prompt='She says, "Hello."')
    assert "short_sound" in speaks.details["flags"]


def test_bars_are_cropped_but_not_the_black_around_a_logo(check):
    scene = np.random.default_rng(0).integers(60, 200, (48, 64, 1), np.uint8).repeat(3, axis=2)
    moving = [np.roll(scene, n, axis=1) for n in range(10)]

    def inside(border):
        frames = [np.pad(frame, [(border, border)] * 2 + [(0, 0)]) for frame in moving]
        return check(frames, has_sound=False)

    assert inside(8).score == inside(0).score == 5
    assert inside(200).details["black_share"] == 1
    assert check([flat(128)] * 10, has_sound=False).score == 1
