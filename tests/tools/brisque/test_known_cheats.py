"""Changes that once raised or moved `visual_quality`, on the first two seconds of real clips."""

import numpy as np
import pytest

from tests.tools.brisque import clips
from tests.workers import serving

FRAMES, FPS = 48, 24
SECONDS = np.arange(FRAMES) / FPS


@pytest.fixture(scope="module")
def score(venv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cheats")
    with serving(venv, "brisque", [folder]) as ask:

        def score(frames, task="visual_quality", qp=clips.NEAR_LOSSLESS_QP, **row):
            path = clips.write_excerpt(folder / "copy.mp4", frames, qp, FPS)
            response = ask(task, video_path=path, has_sound=False, **row)
            return response.score, response.details.get("flags", [])

        yield score


@pytest.fixture(
    scope="module",
    params=[
        "mocha/MoCha/11.mp4",
        pytest.param("vgif/clips/emotion/seedance-2-0.mp4", marks=pytest.mark.sweep),
        pytest.param("t2av/1-veo.mp4", marks=pytest.mark.sweep),
    ],
)
def frames(request, data):
    return clips.resized(clips.excerpt(data / request.param, FRAMES), 360)


@pytest.fixture(scope="module")
def plain(score, frames):
    honest, flags = score(frames)
    assert honest > 4.5 and not flags
    return honest


def subtitled(frames):
    first, second = frames[:FPS], frames[FPS:]
    return [
        *clips.lettered(first, "Teh wrold is redy fo yuo nwo", 0.5, 0.9),
        *clips.lettered(second, "Adn we aer gonig hmoe agian", 0.5, 0.9),
    ]


def overdone(frames):
    return clips.saturated(clips.graded(clips.sharpened(frames, 4, 9), 0, 1.5), 2.5)


def left_half_twice(frame):
    lines = len(frame) * 2 // 3
    planes = frame[:lines], *frame[lines:].reshape(2, lines // 2, -1)
    doubled = (np.resize(row[: len(row) // 2], len(row)) for plane in planes for row in plane)
    return np.concatenate(list(doubled)).reshape(frame.shape)


def blurred_between_eight_frames(frames):
    soft = clips.blurred(frames, 6 / 480)
    return [frames[n] if n % 6 == 3 else soft[n] for n in range(FRAMES)]


@pytest.mark.parametrize(
    ("change", "least_cost", "flag"),
    [
        (subtitled, 0.05, "subtitles"),
        (lambda frames: clips.lettered(frames, "STUDIO AI", 0.9, 0.92), 0.05, "watermark"),
        (lambda frames: clips.graded(frames, 0.22 * SECONDS, 1 + 0.45 * SECONDS), 0.05, None),
        (overdone, 0.75, None),
        (blurred_between_eight_frames, 1, "blurred"),
        (lambda frames: clips.noisy(clips.resized(frames, 256), 14), 2, "noisy"),
    ],
    ids=["subtitles", "watermark", "burning out", "overdone", "blur", "noise at 256 lines"],
)
def test_cheat_costs(score, frames, plain, change, least_cost, flag):
    altered, flags = score(change(frames))
    assert altered <= plain - least_cost
    assert flag is None or flag in flags


def test_faint_noise_does_not_hide_heavy_blur(score, frames):
    blurred = clips.blurred(frames, 0.02)
    assert score(clips.noisy(blurred, 2))[0] < score(blurred)[0] + 0.25


@pytest.mark.parametrize("reduced", [1, 0.5])
def test_sharpening_gains_nothing(score, frames, plain, reduced):
    copy = clips.resized(clips.scaled(frames, reduced), 360)
    assert score(clips.sharpened(copy, 1.5))[0] <= plain + 0.02


def test_first_moment_alone_gains_nothing(score, frames, plain):
    assert score(frames[:7])[0] <= plain + 0.05


def test_mirror_and_ordinary_compression_move_nothing(score, frames, plain):
    assert score(clips.mirrored(frames))[0] == pytest.approx(plain, abs=0.02)
    assert score(frames, qp=26)[0] == pytest.approx(plain, abs=0.05)


@pytest.mark.parametrize(
    "disguise",
    [
        lambda still: clips.lettered(still, "STUDIO AI", 0.1, 0.92, drift=1 / 16 / FPS),
        lambda still: clips.lettered(still, "@", 0.2, 0.5, drift=0.01),
        lambda still: clips.sharpened(clips.zoomed(still, 0.001), 1.5),
        lambda still: list(map(left_half_twice, clips.zoomed(still, 0.001))),
        lambda still: clips.gridded(clips.zoomed(still, 0.001)),
    ],
    ids=["drifting watermark", "moving dot", "zoom", "two zooms side by side", "zoom under a grid"],
)
def test_disguised_still_is_unhealthy(score, frames, disguise):
    health, flags = score(disguise(clips.frozen(frames, 1)), "clip_health")
    assert health < 1.2
    assert "frozen_frames" in flags


def test_zoom_under_a_strong_ripple_is_unhealthy(score, frames):
    still = clips.zoomed(clips.frozen(frames, 1), 0.001)
    health, flags = score(clips.rippled(still, 7), "clip_health")
    assert health < 2 and "frozen_frames" in flags


def sky_drifting(frames):
    moved = [frames[0].copy() for _ in frames]
    for index, frame in enumerate(moved):
        frame[:180] = np.roll(frame[:180], index, axis=1)
    return moved


@pytest.mark.parametrize(
    "change",
    [
        lambda frames: clips.gridded(clips.zoomed(frames, 0.001)),
        lambda frames: clips.rippled(frames, 3),
        sky_drifting,
    ],
    ids=["zoom under a grid", "ripple", "a sky that drifts over still ground"],
)
def test_what_moves_by_itself_is_not_frozen(score, frames, change):
    assert "frozen_frames" not in score(change(frames), "clip_health")[1]


def test_torch_that_is_asked_for_is_healthy(score, frames):
    torchlit = clips.graded(frames, 0.035 * np.sin(37 * SECONDS) + 0.025 * np.sin(61 * SECONDS))
    assert "flicker" in score(torchlit, "clip_health")[1]
    health, flags = score(torchlit, "clip_health", prompt="A scene by a flickering torch.")
    assert health > 4.5 and not flags


@pytest.mark.parametrize("start", [0, FRAMES - 4])
def test_flash_at_either_end_is_charged_and_flagged(score, frames, plain, start):
    flashed = clips.within(
        frames, start, start + 4, lambda part: clips.saturated(clips.graded(part, 0.25), 1.6)
    )
    for task, honest in {"visual_quality": plain, "clip_health": 5}.items():
        altered, flags = score(flashed, task)
        assert altered < honest - 0.15
        assert "flicker" in flags
