"""Subject consistency through the real worker, with DINOv2's published weights."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from metric_tools.contract import Code
from tests.clips import write_clip
from tests.tools.entity import pasting
from tests.tools.entity.rows import LITE, frame_of
from tests.workers import ROOT, fetch_weights, serving

MEDIA = ROOT / "examples/media"
ASTRONAUT = MEDIA / "references/astronaut.jpg"
DINO = {"models": LITE["models"] | {"detector": None}}
COUNT, FPS = 10, 20


def noisy(frames):
    random = np.random.default_rng(0)
    return [frame + random.normal(0, 30, (*frame.shape[:2], 1)) for frame in frames]


def flickering(frames):
    return [frame * (1.3 if n % 3 else 0.7) for n, frame in enumerate(frames)]


def blurred(frames):
    return [np.asarray(Image.fromarray(f).filter(ImageFilter.GaussianBlur(2))) for f in frames]


def shuffled(frames):
    return [frames[n] for n in (4, 9, 3, 8, 0, 5, 1, 7, 2, 6)]


@pytest.fixture(scope="module")
def ask(venv, tmp_path_factory):
    fetch_weights("entity", DINO["models"])
    folder = tmp_path_factory.mktemp("over-time")
    with serving(venv, "entity", [MEDIA, folder]) as ask:

        def ask_of(frames, *references):
            levels = (frame.clip(0, 255).astype(np.uint8) for frame in frames)
            clip = write_clip(folder / "clip.mp4", levels, fps=FPS)
            sample = {"video_path": clip, "reference_image_paths": list(references)}
            return ask("subject_consistency", DINO, None, **sample)

        yield ask_of


@pytest.fixture(scope="module")
def pan(data):
    lawn = frame_of(data / "s2v/lawn_source.mp4", 0)[::2, ::2]
    return [lawn[:, 3 * n : 3 * n + 480] for n in range(COUNT)]


@pytest.fixture(scope="module")
def clean(ask, pan):
    return ask(pan, ASTRONAUT)


def test_a_clean_pan_is_charged_little(clean):
    assert clean.score > 4
    assert clean.details["damage"] < 0.05
    assert "flags" not in clean.details


@pytest.mark.parametrize("damage", [noisy, flickering])
def test_damage_does_not_bring_a_still_to_life(ask, pan, damage):
    response = ask(damage([pan[0]] * COUNT))
    assert response.score < 1.05
    assert "damaged_picture" in response.details["flags"]


@pytest.mark.parametrize("damage", [noisy, flickering, blurred, shuffled])
def test_damage_costs_a_moving_clip(ask, pan, clean, damage):
    response = ask(damage(pan))
    assert response.details["damage"] > clean.details["damage"] + 0.05
    assert response.score < clean.score - 0.1


def test_a_pasted_reference_does_not_pay(ask, pan, clean):
    response = ask(pasting.inset(pan, Image.open(ASTRONAUT), 120), ASTRONAUT)
    assert response.details["flags"] == ["copied_reference"]
    assert response.score < clean.score - 1


def test_a_single_frame_is_a_still(ask, pan):
    response = ask(pan[:1])
    assert (response.score, response.details["flags"]) == (1, ["still_picture"])


def test_a_lost_reference_is_no_score(ask, pan):
    response = ask(pan, MEDIA / "references/nobody.jpg")
    assert (response.score, response.code) == (None, Code.BAD_MEDIA)
    assert "nobody.jpg" in response.reason
