from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.clips import flat, numbered, write_clip
from tests.tools.brisque import clips
from tests.workers import ROOT, serving

LOSSLESS = {"qp": "0"}
LINE = "Teh wrold is redy fo yuo nwo"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("brisque")


@pytest.fixture(scope="module")
def ask(venv, data, folder):
    with serving(venv, "brisque", [data, folder]) as ask:
        yield ask


@pytest.fixture(scope="module")
def rate(ask):
    return lambda path, **row: ask("visual_quality", video_path=Path(path), **row)


@pytest.fixture(scope="module")
def rate_copy(rate, folder):
    def rate_copy(frames, qp=clips.NEAR_LOSSLESS_QP, fps=25, **row):
        return rate(clips.write_excerpt(folder / "copy.mp4", frames, qp, fps), **row)

    return rate_copy


@pytest.fixture(scope="module")
def frames(data):
    """A boy before a soft background, at 360 lines."""
    return clips.scaled(clips.excerpt(data / "vgif/clips/emotion/seedance-2-0.mp4", 16), 2 / 3)


@pytest.fixture(scope="module")
def long_shot(data):
    return clips.resized(clips.excerpt(data / "mocha/MoCha/03.mp4", 66), 256)


def flags(response):
    return response.details.get("flags", [])


@pytest.mark.parametrize(
    "change",
    [
        list,
        clips.mirrored,
        lambda frames: clips.lit(frames, 0.3),
        lambda frames: clips.barred(frames, across=0.2, down=0.1),
        lambda frames: clips.lettered(frames, "OPEN ALL NIGHT", 0.4, 0.3),
    ],
    ids=["itself", "mirrored", "dark", "barred", "with a sign"],
)
def test_sound_clip_loses_nothing(rate_copy, frames, change):
    response = rate_copy(change(frames), qp=23)
    assert (response.reason, response.details["findings"]) == ("No notable damage was found.", [])
    assert (response.score, response.raw_score, flags(response)) == (5, 0, [])


@pytest.mark.parametrize(
    ("damage", "strength", "flag"),
    [
        (clips.blurred, 0.008, "blurred"),
        (lambda frames, amount: clips.sharpened(frames, amount, 9), 4, "oversharpened"),
        (clips.noisy, 8, "noisy"),
        (clips.contrasted, 0.3, "washed_out"),
        (clips.contrasted, 6, "harsh"),
        (clips.burning, 3, "burnt_out"),
        (clips.strobing, 0.05, "flicker"),
        (clips.frozen, 0.5, "frozen_frames"),
        (clips.blackened, 0.2, "black_frames"),
        (clips.shuffled, 16, "disordered"),
    ],
)
def test_damage_costs_and_is_named(rate_copy, frames, damage, strength, flag):
    response = rate_copy(damage(frames, strength))
    assert response.score < 4.6
    assert flag in flags(response)
    assert response.details["findings"][0]["what"] in response.reason


def test_coarse_compression_costs(rate_copy, frames):
    assert rate_copy(frames, qp=48).score < 4.6


def test_clip_of_144_lines_is_sound_until_it_is_damaged(rate_copy, frames):
    small = clips.scaled(frames, 0.4)
    assert rate_copy(small).score > 4.7
    assert rate_copy(clips.noisy(small, 14)).score < 3
    assert rate_copy(clips.blurred(small, 0.012)).score < 4


def test_blur_on_any_one_frame_is_found(rate_copy, frames):
    response = rate_copy([*frames[:5], *clips.blurred(frames[5:6], 0.02), *frames[6:]])
    assert response.reason == "From 0.2 to 0.2 s, the picture is blurred."


@pytest.mark.parametrize(
    ("plant", "said"),
    [
        (lambda frames: clips.blurred(frames, 0.015), "blurred"),
        (lambda frames: clips.blackened(frames, 1), "black"),
        (lambda frames: clips.frozen(frames, 1), "moves"),
        (lambda frames: clips.zoomed(clips.frozen(frames, 1), 0.002), "moves"),
        (lambda frames: clips.strobing(frames, 0.1), "flickers"),
        (lambda frames: clips.shuffled(frames, 25), "order"),
        (lambda frames: clips.lettered(frames, LINE, 0.5, 0.9), "subtitles"),
    ],
    ids=["blur", "black", "hold", "zoom over a still", "flicker", "shuffle", "subtitles"],
)
def test_finding_starts_where_its_fault_does(rate_copy, long_shot, plant, said):
    first = rate_copy(clips.within(long_shot, 17, len(long_shot), plant)).details["findings"][0]
    assert said in first["what"]
    assert first["start"] == pytest.approx(17 / 25, abs=0.2)


def test_nothing_laid_over_blur_wins_it_back(rate_copy, frames):
    blurred = clips.blurred(frames, 0.008)
    with Image.open(ROOT / "examples/media/references/astronaut.jpg") as picture:
        covers = [clips.with_inset(blurred, picture), clips.lettered(blurred, LINE, 0.5, 0.9)]
    limit = rate_copy(blurred).score + 0.25
    for covered in [*covers, clips.noisy(blurred, 2), clips.sharpened(blurred, 1)]:
        assert rate_copy(covered).score < limit


@pytest.mark.parametrize(
    "disguise",
    [
        lambda still: clips.lettered(still, "STUDIO AI", 0.2, 0.9, drift=0.003),
        lambda still: clips.lettered(still, "@", 0.2, 0.5, drift=0.02),
        lambda still: clips.sharpened(clips.zoomed(still, 0.002), 1.5),
        lambda still: clips.rippled(still, 3),
        lambda still: clips.dimmed_under_a_square(clips.zoomed(still, 0.002)),
    ],
    ids=["drifting watermark", "moving dot", "zoom", "ripple", "glaring square"],
)
def test_disguised_still_is_frozen_unless_it_is_asked_for(rate_copy, frames, disguise):
    still = disguise(clips.frozen(frames, 1))
    response = rate_copy(still)
    assert response.score < 1.2
    assert "frozen_frames" in flags(response)
    assert rate_copy(still, intended=["stillness"]).score > 4.5


def test_animation_may_hold_its_drawings_but_not_be_one(rate_copy, frames):
    held = [frame for frame in frames[::5] for _ in range(8)]
    assert rate_copy(held).score < 2
    assert rate_copy(held, prompt="An anime boy looks up.").score == 5
    assert rate_copy(clips.frozen(frames, 1), prompt="An anime boy looks up.").score == 1


@pytest.mark.parametrize(
    ("text", "across", "flag"), [(LINE, 0.5, "subtitles"), ("STUDIO AI", 0.9, "watermark")]
)
def test_overlay_is_flagged_unless_it_is_asked_for(rate_copy, frames, text, across, flag):
    marked = clips.lettered(frames, text, across, 0.9)
    response = rate_copy(marked)
    assert (flags(response), response.score) == ([flag], pytest.approx(4.88))
    left, top, right, bottom = response.details["findings"][0]["box"]
    assert left < across < right and top < 0.9 < bottom
    assert rate_copy(marked, intended=["text"]).score == 5


def test_vegetables_along_the_bottom_are_no_watermark(rate, data):
    assert not flags(rate(data / "lips/fit/1p_protrait-18_man_chef_chop.mp4"))


def test_real_subtitles_are_flagged(rate, data):
    response = rate(data / "references/r2av-3/wan26.mp4")
    assert sorted(flags(response)) == ["subtitles", "watermark"]
    assert response.details["resolution"] == "1280x720"
    assert response.details["measured_lines"] == 288


def test_slideshow_stored_as_one_frame_a_slide_gets_the_lowest_score(rate_copy, frames):
    assert rate_copy(frames[::8], fps=1).score == 1


def test_black_first_frame_does_not_hide_the_bars(rate_copy, frames):
    opening = [*clips.blackened(frames[:1], 1), *frames]
    barred = rate_copy(clips.barred(opening, down=0.25))
    assert barred.details["harshness"] == pytest.approx(
        rate_copy(opening).details["harshness"], abs=0.01
    )


def test_hdr_clip_is_flagged(rate, folder):
    clip = write_clip(folder / "hdr.mp4", numbered(2), options={"color_trc": "smpte2084"})
    assert flags(rate(clip))[0] == "hdr"


@pytest.mark.parametrize("shape", [(64, 256), (16, 16), (16, 2000)])
@pytest.mark.parametrize("level", [0, 255])
def test_flat_clip_gets_the_lowest_score_whatever_is_asked(rate, folder, shape, level):
    frames = [np.full((*shape, 3), level, np.uint8)] * 2
    clip = write_clip(folder / "flat.mp4", frames, options=LOSSLESS)
    for response in (rate(clip), rate(clip, intended=["stillness", "flicker"])):
        assert (response.score, response.raw_score, flags(response)) == (1, 100, ["black_frames"])


def test_single_frame_is_frozen(rate_copy, frames):
    assert flags(rate_copy(frames[:1])) == ["frozen_frames"]


def test_tiny_frames_are_an_error(rate, folder):
    response = rate(write_clip(folder / "tiny.mp4", [flat(90, 8, 8)]))
    assert response.code == "bad_media"
    assert "under 16 pixels" in response.reason


def test_a_model_is_refused(ask, data):
    options = {"models": {"network": "someone/else"}}
    clip = data / "s2v/singleface_3.mp4"
    assert ask("visual_quality", options, video_path=clip).code == "bad_request"
