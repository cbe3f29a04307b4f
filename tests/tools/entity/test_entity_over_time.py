"""Subject consistency through the real worker, with DINOv2's published weights."""

import json

import numpy as np
import pytest
from PIL import Image, ImageFilter

from tests.clips import write_clip
from tests.tools.entity import pasting
from tests.tools.entity.rows import NO_FACES, frames_of
from tests.workers import fetch_weights, serving

DINO = {"models": NO_FACES | {"detector": None}}
COUNT, FPS = 24, 12


def noisy(frames):
    random = np.random.default_rng(0)
    return [frame + random.normal(0, 30, (*frame.shape[:2], 1)) for frame in frames]


def flickering(frames):
    return [frame * (1.3 if n % 3 else 0.7) for n, frame in enumerate(frames)]


def blurred(frames):
    return [np.asarray(Image.fromarray(f).filter(ImageFilter.GaussianBlur(2))) for f in frames]


def zoomed(frames):
    width, height = pasting.SIZE
    boxes = ((n, n * height / width, width - n, height - n * height / width) for n in range(COUNT))
    return [np.asarray(Image.fromarray(frames[0]).resize(pasting.SIZE, box=box)) for box in boxes]


def shuffled(frames):
    return [frames[n] for n in np.random.default_rng(0).permutation(COUNT)]


@pytest.fixture(scope="module")
def ask(venv, tmp_path_factory):
    fetch_weights("entity", DINO["models"])
    folder = tmp_path_factory.mktemp("over-time")
    with serving(venv, "entity", [folder]) as ask:

        def ask_of(frames, **sample):
            levels = (frame.clip(0, 255).astype(np.uint8) for frame in frames)
            clip = write_clip(folder / "clip.mp4", levels, fps=FPS)
            return ask("subject_consistency", DINO, None, video_path=clip, **sample)

        yield ask_of


@pytest.fixture(scope="module")
def lawn(data):
    return pasting.shrunk(frames_of(data / "s2v/lawn_source.mp4", COUNT, 2))


@pytest.fixture(scope="module")
def clean(ask, lawn):
    return ask(lawn)


def test_a_good_clip_reaches_the_top(clean):
    assert clean.score > 4.8 and "flags" not in clean.details


@pytest.mark.parametrize("change", [flickering, pasting.dotted, pasting.rippled, zoomed])
def test_nothing_brings_a_still_to_life(ask, lawn, change):
    assert ask(change([lawn[0]] * COUNT)).score < 1.1


@pytest.mark.sweep
@pytest.mark.parametrize("damage", [noisy, flickering, blurred, shuffled])
def test_damage_costs_a_moving_clip(ask, lawn, clean, damage):
    response = ask(damage(lawn))
    assert response.details["damage"] > clean.details["damage"] + 0.05
    assert response.score < clean.score - 0.1


def test_a_cut_is_found_in_time_unless_it_is_asked_for(ask, data, lawn):
    spliced = lawn[:11] + pasting.shrunk(frames_of(data / "s2v/singleface_3.mp4", COUNT - 11))
    unasked, asked = ask(spliced), ask(spliced, intended=["cuts"])
    assert unasked.details["findings"][0]["start"] == pytest.approx(11 / FPS, abs=0.01)
    assert unasked.score < 4 < 4.5 < asked.score


@pytest.mark.sweep
def test_a_pan_that_is_asked_for_is_no_drift(ask, data):
    prompt = json.loads((data / "references/prompts.json").read_text())["r2av-2"]
    frames = pasting.shrunk(frames_of(data / "references/r2av-2/wan26.mp4", 50))
    asked, unasked = ask(frames, prompt=prompt), ask(frames)
    assert asked.score > max(3.5, unasked.score + 0.5)  # its cut was not asked for


def test_animation_may_hold_its_drawings(ask, lawn):
    held = [frame for frame in lawn[::11] for _ in range(FPS)]
    drawn = ask(held, prompt="Broadcast anime. A woman talks.")
    assert ask(held).score < 2 and drawn.score > 4.5 and "flags" not in drawn.details
    assert ask([lawn[0]] * COUNT, prompt="Broadcast anime. A woman talks.").score == 1


def test_a_single_frame_is_a_still_unless_it_is_asked_for(ask, lawn):
    response = ask(lawn[:1])
    assert (response.score, response.details["flags"]) == (1, ["still_picture"])
    assert ask(lawn[:1], prompt="A still image of a lawn.").score > 4.8
