"""Stillness: nothing moves but what a zoom, pan, warp or overlay of one picture explains.

Pictures are `watching.SKETCH_LINES` high, and levels are out of 255.
"""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.damage.screen import Grey

Levels = NDArray[np.float32]
Field = NDArray[np.float32]  # an x and a y for each pixel

SMOOTHING = 1.0  # sigma, in pixels; coding and resampling disturb what is finer
MARGIN = 4  # pixels along the frame's edge, where a move brings in what it cannot know
LEAST_KNOWN = 0.25  # of the picture; a move that keeps less of it explains nothing
TEXTURED = 1.5  # levels a pixel; where the slope is less, motion cannot be seen

GRID = 4  # pixels between the points that the camera's move is fitted to
LEAST_POINTS = 16
FIT_WITHIN = 0.3  # pixels
SLIP = 0.2  # pixels by which a picture that has moved may be matched wrongly
# A ripple takes the whole picture off the camera's move, about evenly. A subject takes a part.
LEAST_RIPPLE, RIPPLE_UNEVENNESS = 0.25, 8  # pixels; the 95th percentile over the 25th
RIPPLE_SMOOTHING, RIPPLE_SLIP = 1.5, 0.4  # pixels

# A ripple that is too strong to follow for half a second is told by its form. A head or a hand
# may pass for a cycle across the picture, so the fewer there are, the purer they must be.
WAVE, WAVE_POWER = 0.8, 0.75  # its share of the motion, times its cycles to this power
LEAST_CYCLES, MOST_CYCLES = 1.8, 6  # the parallax of a moving camera has fewer
WAVE_SPECTRUM = (128, 256)
STRAY = 1.5  # times the mean; a match that strays further counts no more

# Under a pinned overlay such as a grid, a move leaves the same traces in each pair of pictures.
LEAST_MOVE = 0.5  # pixels
RECURRING = 0.4  # the traces differ by at most this share of themselves
THIN, BROAD = 0.5, 3.0  # they are at most this share of the change, under a blur of this sigma
CHANGE_CONTRAST = 30

SPLIT_MOTION, STILL_PANEL = 0.003, 0.005  # shares of the picture, and of a half
PANEL_SHARE = 0.2  # of the whole's motion; a mouth across the middle leaves more in a half
LEAST_PANEL = 32  # pixels across

CODING_CHANGE = 2.0
GRAIN_SPREAD, GRAIN_CHANGE = 4.0, 6.0  # times the median change, up to this
# Patches of change that an overlay explains. Heights are shares of the shorter side.
JOINED = (5, 9)  # rows and columns of the gaps within a patch, as between letters
SPECK = 0.05
LINE, LINE_ASPECT = 0.2, 2.5  # as of text
MARK, MARK_CHANGE = 0.14, 30.0  # as of a dot or a logo; a distant face changes more gently
BADGE, BADGE_ASPECT = 0.3, 2  # a larger mark must be compact
BADGE_FILL, BADGE_LEVEL = 0.15, 245  # and so much of it pure white


def own_motion(before: Grey, after: Grey) -> float:
    """The share of the picture whose change no treatment of `before` explains.

    Two pictures side by side may each have a treatment of their own.
    """
    whole = _unexplained(before, after)
    if whole < SPLIT_MOTION or before.shape[1] < 2 * LEAST_PANEL:
        return whole
    halves = zip(*(np.array_split(picture, 2, axis=1) for picture in (before, after)), strict=True)
    panels = (_unexplained(*map(np.ascontiguousarray, half)) for half in halves)
    return (
        0.0 if all(motion < min(PANEL_SHARE * whole, STILL_PANEL) for motion in panels) else whole
    )


def motion_under_a_wave(*pictures: Grey) -> float:
    """As `own_motion`, of pictures that are close in time. 1 if no wave runs through them."""
    waves, moved = [], 0.0
    for before, after in pairwise(pictures):
        first, second = (_smoothed(picture, SMOOTHING) for picture in (before, after))
        flow = _flow(after, before)
        waviness, height = _wave(flow, second)
        if waviness < WAVE / 2 or height < LEAST_RIPPLE:
            return 1.0
        change = _change(first, second, _places(second) + _smoothed(flow, RIPPLE_SMOOTHING))
        allowed = RIPPLE_SLIP * max(1, height) * _steepest(second)
        moved = max(moved, _beyond(change, allowed, (first, second)))
        waves.append(waviness)
    return moved if np.mean(waves) >= WAVE else 1.0


def motion_under_an_overlay(*pictures: Grey) -> float:
    """As `own_motion`, of three evenly spaced pictures. 1 if no thin overlay is pinned on a move.

    The overlay cancels in their differences, so it is those that show the camera's move.
    """
    first, second, third = (_smoothed(picture, SMOOTHING) for picture in pictures)
    earlier, later = second - first, third - second
    gain, slope = CHANGE_CONTRAST / max(1, later.std()), np.hypot(*np.gradient(later))
    shown = ((128 + gain * change).clip(0, 255).astype(np.uint8) for change in (later, earlier))
    camera = _camera(_places(later), _flow(*shown), slope > np.median(slope))
    if np.median(_lengths(camera)) < LEAST_MOVE:
        return 1.0
    sources = _places(later) + camera
    traces = _difference(second, third, sources)
    change = _change(earlier + 128, later + 128, sources)
    is_thin = (
        np.abs(_smoothed(traces, BROAD)).mean() < THIN * np.abs(_smoothed(later, BROAD)).mean()
    )
    if not is_thin or change.mean() > RECURRING * np.abs(later).mean():
        return 1.0
    allowed = RECURRING * cv2.dilate(np.abs(traces), np.ones((3, 3))) + SLIP * _steepest(later)
    return _beyond(change, allowed, (second, third))


def _unexplained(before: Grey, after: Grey) -> float:
    first, second = (_smoothed(picture, SMOOTHING) for picture in (before, after))
    textured = np.hypot(*np.gradient(second)) > TEXTURED
    places, flow = _places(second), _flow(after, before)
    camera = _camera(places, flow, textured)

    change, slip = _change(first, second, places), 0.0
    followed = _change(first, second, places + camera)
    if followed.mean() < change.mean():
        change, slip = followed, min(SLIP, float(np.median(_lengths(camera))))
    if _is_ripple(_lengths(flow - camera)[textured]):
        rippled = _change(first, second, places + _smoothed(flow, RIPPLE_SMOOTHING))
        change, slip = np.minimum(change, rippled), RIPPLE_SLIP
    return _beyond(change, slip * _steepest(second), (first, second))


def _beyond(change: Levels, allowed: Levels, pair: Sequence[Levels]) -> float:
    """The share of the picture that changes by more than this, coding, grain and small overlays."""
    grain = min(GRAIN_SPREAD * float(np.median(change)), GRAIN_CHANGE)
    return _beyond_overlays(change > CODING_CHANGE + grain + allowed, change, pair)


def _flow(picture: Grey, other: Grey) -> Field:
    """From each pixel of `picture` to its place in `other`, by Kroeger et al.'s (2016) search."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(0)
    finder.setVariationalRefinementIterations(0)
    return np.asarray(finder.calc(picture, other, None))


def _camera(places: Field, flow: Field, textured: NDArray[np.bool_]) -> Field:
    """The zoom, pan, turn and tilt that most of the texture follows."""
    points, moves = (field[::GRID, ::GRID][textured[::GRID, ::GRID]] for field in (places, flow))
    if len(points) < LEAST_POINTS:
        return np.zeros_like(flow)
    matrix, _ = cv2.findHomography(points, points + moves, cv2.RANSAC, FIT_WITHIN, maxIters=100)
    if matrix is None:
        return np.zeros_like(flow)
    return np.asarray(cv2.perspectiveTransform(places, matrix) - places)


def _is_ripple(strays: Levels) -> bool:
    if not strays.size:
        return False
    least, most = np.quantile(strays, [0.25, 0.95])
    return bool(least > LEAST_RIPPLE and most < RIPPLE_UNEVENNESS * least)


def _wave(flow: Field, picture: Levels) -> tuple[float, float]:
    """Of the motion that is not the camera's: how nearly it is one wave, and its size in pixels."""
    moves = np.moveaxis(flow[::GRID, ::GRID], 2, 0)
    rows, columns = moves.shape[1:]
    plane = np.column_stack([*np.indices((rows, columns)).reshape(2, -1), np.ones(rows * columns)])
    down, across = np.fft.fftfreq(WAVE_SPECTRUM[0]), np.fft.rfftfreq(WAVE_SPECTRUM[1])
    cycles = np.hypot(down[:, None] * rows, across * columns).clip(max=MOST_CYCLES)
    peak, energy, seen = 0.0, 0.0, 0.0
    for move, slope in zip(moves, np.gradient(picture)[::-1], strict=True):
        texture = _smoothed(slope**2, 2 * SMOOTHING)[::GRID, ::GRID]
        weights = (texture + 1e-6) / (texture + TEXTURED**2)  # a move shows only across an edge
        root = np.sqrt(weights).ravel()
        camera = plane @ np.linalg.lstsq(plane * root[:, None], move.ravel() * root)[0]
        stray = move - camera.reshape(move.shape)
        most = STRAY * np.average(np.abs(stray), weights=weights)
        stray = stray.clip(-most, most)
        spectrum = 2 * np.abs(np.fft.rfft2(stray * weights, WAVE_SPECTRUM)) ** 2 / weights.sum()
        peak += float((spectrum * cycles**WAVE_POWER)[cycles >= LEAST_CYCLES].max())
        energy, seen = energy + float((weights * stray**2).sum()), seen + float(weights.sum())
    return peak / (energy + 1e-6), (energy / seen) ** 0.5


def _change(first: Levels, second: Levels, sources: Field) -> Levels:
    return np.abs(_difference(first, second, sources))


def _difference(first: Levels, second: Levels, sources: Field) -> Levels:
    """What is left once each pixel is fetched from its source in `first`, and relit."""
    moved = cv2.remap(first, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    height, width = first.shape
    known = cv2.inRange(sources, (MARGIN, MARGIN), (width - 1 - MARGIN, height - 1 - MARGIN)) > 0
    known &= np.pad(np.ones((height - 2 * MARGIN, width - 2 * MARGIN), bool), MARGIN)
    if known.mean() < LEAST_KNOWN:
        return second - first
    old, new = moved[known][::GRID], second[known][::GRID]
    powers = np.vander(old.astype(np.float64) / 255, 3)
    # Neither a glaring overlay nor, in the second fit, a faint one may bend the curve.
    shifts = np.abs(new - old - np.median(new - old))
    usual = shifts <= max(MARK_CHANGE, float(np.quantile(shifts, 0.9)))
    misses = np.abs(powers @ np.linalg.lstsq(powers[usual], new[usual])[0] - new)
    usual = misses <= np.quantile(misses, 0.9)
    curve = np.linalg.lstsq(powers[usual], new[usual])[0]
    return np.asarray((second - np.polyval(curve.astype(np.float32), moved / 255)) * known)


def _beyond_overlays(changed: NDArray[np.bool_], change: Levels, pair: Sequence[Levels]) -> float:
    joined = cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_CLOSE, np.ones(JOINED))
    _, labels, patches, _ = cv2.connectedComponentsWithStats(joined)
    side, area = min(changed.shape), 0
    for label, (left, top, width, height, _) in enumerate(patches[1:], 1):
        box = slice(top, top + height), slice(left, left + width)
        inside = (labels[box] == label) & changed[box]
        is_line = height < LINE * side and width > LINE_ASPECT * height
        is_small = height < MARK * side or any(_is_badge(shown[box], side) for shown in pair)
        is_mark = is_small and (change[box][inside] > MARK_CHANGE).any()
        if not (height < SPECK * side or is_line or is_mark):
            area += int(inside.sum())
    return area / changed.size


def _is_badge(patch: Levels, side: int) -> bool:
    is_compact = max(patch.shape) <= min(BADGE * side, BADGE_ASPECT * min(patch.shape))
    return is_compact and bool((patch > BADGE_LEVEL).mean() > BADGE_FILL)


def _places(picture: Levels) -> Field:
    return np.dstack(list(np.indices(picture.shape, np.float32)[::-1]))


def _steepest(picture: Levels) -> Levels:
    return np.asarray(cv2.dilate(np.hypot(*np.gradient(picture)), np.ones((3, 3))), np.float32)


def _smoothed(values: Grey | Field, sigma: float) -> Levels:
    return np.asarray(cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma))


def _lengths(moves: Field) -> Levels:
    return np.asarray(np.hypot(moves[..., 0], moves[..., 1]))
