"""Stillness: nothing moves but what a zoom, pan, warp or small overlay of one picture explains.

Pictures are `watching.SKETCH_LINES` high, and levels are out of 255.
"""

from collections.abc import Sequence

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


def _unexplained(before: Grey, after: Grey) -> float:
    first, second = (_smoothed(picture, SMOOTHING) for picture in (before, after))
    slope = np.hypot(*np.gradient(second))
    textured = slope > TEXTURED
    places = np.dstack(list(np.indices(second.shape, np.float32)[::-1]))
    flow = _flow(after, before)
    camera = _camera(places, flow, textured)

    change, slip = _change(first, second, places), 0.0
    followed = _change(first, second, places + camera)
    if followed.mean() < change.mean():
        change, slip = followed, min(SLIP, float(np.median(_lengths(camera))))
    if _is_ripple(_lengths(flow - camera)[textured]):
        rippled = _change(first, second, places + _smoothed(flow, RIPPLE_SMOOTHING))
        change, slip = np.minimum(change, rippled), RIPPLE_SLIP

    grain = min(GRAIN_SPREAD * float(np.median(change)), GRAIN_CHANGE)
    explained = CODING_CHANGE + grain + slip * cv2.dilate(slope, np.ones((3, 3)))
    return _beyond_overlays(change > explained, change, (first, second))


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


def _change(first: Levels, second: Levels, sources: Field) -> Levels:
    """What is left once each pixel is fetched from its source in `first`, and relit."""
    moved = cv2.remap(first, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    height, width = first.shape
    known = cv2.inRange(sources, (MARGIN, MARGIN), (width - 1 - MARGIN, height - 1 - MARGIN)) > 0
    known &= np.pad(np.ones((height - 2 * MARGIN, width - 2 * MARGIN), bool), MARGIN)
    if known.mean() < LEAST_KNOWN:
        return np.abs(second - first)
    old, new = moved[known][::GRID], second[known][::GRID]
    powers = np.vander(old.astype(np.float64) / 255, 3)
    # Neither a glaring overlay nor, in the second fit, a faint one may bend the curve.
    shifts = np.abs(new - old - np.median(new - old))
    usual = shifts <= max(MARK_CHANGE, float(np.quantile(shifts, 0.9)))
    misses = np.abs(powers @ np.linalg.lstsq(powers[usual], new[usual])[0] - new)
    usual = misses <= np.quantile(misses, 0.9)
    curve = np.linalg.lstsq(powers[usual], new[usual])[0]
    return np.asarray(np.abs(second - np.polyval(curve.astype(np.float32), moved / 255)) * known)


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


def _smoothed(values: Grey | Field, sigma: float) -> Levels:
    return np.asarray(cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma))


def _lengths(moves: Field) -> Levels:
    return np.asarray(np.hypot(moves[..., 0], moves[..., 1]))
