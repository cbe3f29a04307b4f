"""Finds where a reference picture itself lies in a frame: scaled, cropped, turned or mirrored.

Keypoints propose the large placements and a sliding window the small ones. Each proposal is then
fitted pixel by pixel, and kept only if its fine structure is the reference's.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.entity.appearance import Box, Picture

Grey = NDArray[Any]  # (height, width)
Warp = NDArray[Any]  # 3x3 and affine, between pixel centres

# Long sides, in pixels.
KEYPOINT_SIDE, SEARCH_SIDE, WINDOW_SIDE, FIT_SIDE, PATCH_SIDE = 480, 512, 20, 128, 384
MAX_KEYPOINTS, MIN_AGREEING, DISTINCT_MATCH, KEYPOINT_SLACK = 600, 6, 0.8, 3.0
SCALE_STEP, MIN_WINDOW_MATCH, WINDOWS_TRIED, MAX_ZOOM = 1.13, 0.7, 3, 3
SAME_SHAPE = 0.15  # in the logarithm of width over height; the fit mends a smaller stretch
MIN_FIT_SIDE, MIN_SHOWN = 12, 0.1  # pixels; share of the reference
# Correlations of fine structure. A window finds the outline of a shirt in many places.
KEYPOINT_RESEMBLANCE, WINDOW_RESEMBLANCE = 0.8, 0.94
CLOSE, FITS = 0.98, 2  # a fit that is less close than this is made again from where it ended
FIT_EDGE = 0.04  # of the shorter side
RIM = 0.06  # of each side; a border or rounded corners may cover it
MAX_PLACEMENTS = 16  # of one reference in one frame
HOST_SHARE, NESTED_SHARE = 0.25, 0.5  # of the frame; of the placement that holds another
_FIT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)


@dataclass(frozen=True, eq=False)
class Placement:
    box: Box
    patch: Grey  # what the frame shows there, laid over the reference; NaN where it is cut off
    reference: Grey  # at the patch's size
    sharpness: float  # the frame's pixels to one of the patch's, up to 1


class Keypoints:
    def __init__(self, grey: Grey) -> None:
        small, warp = _resized(grey, min(1, KEYPOINT_SIDE / max(grey.shape)))
        found, self.descriptors = cv2.SIFT.create(MAX_KEYPOINTS).detectAndCompute(small, None)
        self.points = _moved(np.reshape([one.pt for one in found], (-1, 2)), np.linalg.inv(warp))


class Original:
    """A reference picture, ready to be looked for."""

    def __init__(self, picture: Picture) -> None:
        self.grey, _ = _resized(_grey(picture), min(1, KEYPOINT_SIDE / max(picture.shape)))
        mirror = np.array([[-1, 0, self.grey.shape[1] - 1], [0, 1, 0], [0, 0, 1]])
        self.sides = [
            (grey, Keypoints(grey), warp)
            for grey, warp in ((self.grey, np.eye(3)), (cv2.flip(self.grey, 1), mirror))
        ]


def placements(originals: Sequence[Original], frame: Picture) -> list[list[Placement]]:
    """For each original, wherever the frame shows it."""
    grey = _grey(frame)
    keypoints = Keypoints(grey)
    return [list(_placements(original, grey.copy(), keypoints)) for original in originals]


def _placements(original: Original, grey: Grey, keypoints: Keypoints) -> Iterator[Placement]:
    if min(original.grey.shape) < MIN_FIT_SIDE:
        return
    found = list(_search(original, grey.copy(), partial(_proposals, original, keypoints=keypoints)))
    yield from found
    # A clip that starts from the reference matches it as a whole, and may hold a copy as well.
    if hosts := [one.box for one in found if one.box.area >= HOST_SHARE * grey.size]:
        for box in (one.box for one in found if one.box not in hosts):
            box.crop(grey)[:] = 0
        largest = NESTED_SHARE * min(box.area for box in hosts)
        yield from _search(original, grey, partial(_small_proposals, original, largest=largest))


def _search(
    original: Original, grey: Grey, proposals: Callable[[Grey], Iterator[tuple[Warp, float]]]
) -> Iterator[Placement]:
    """Blanks in `grey` each that it finds."""
    for _ in range(MAX_PLACEMENTS):
        fits = (_fit(original.grey, grey, *one) for one in proposals(grey))
        if (warp := next((warp for warp in fits if warp is not None), None)) is None:
            return
        yield (found := _placement(original.grey, grey, warp))
        found.box.crop(grey)[:] = 0


def _proposals(
    original: Original, grey: Grey, keypoints: Keypoints
) -> Iterator[tuple[Warp, float]]:
    """Rough warps from the reference to the frame, each with the resemblance that it needs."""
    agreed = [(*_by_keypoints(own, keypoints), mirror) for _, own, mirror in original.sides]
    for count, warp, mirror in sorted(agreed, key=itemgetter(0), reverse=True):
        if count >= MIN_AGREEING:
            yield warp @ mirror, KEYPOINT_RESEMBLANCE
    yield from _best([*_reference_in_frame(original, grey), *_frame_in_reference(original, grey)])


def _small_proposals(
    original: Original, grey: Grey, largest: float
) -> Iterator[tuple[Warp, float]]:
    windows = _reference_in_frame(original, grey)
    return _best([w for w in windows if _covered(original.grey, grey, w[1]).area <= largest])


def _best(windows: Sequence[tuple[float, Warp]]) -> Iterator[tuple[Warp, float]]:
    for match, warp in sorted(windows, key=itemgetter(0), reverse=True)[:WINDOWS_TRIED]:
        if match >= MIN_WINDOW_MATCH:
            yield warp, WINDOW_RESEMBLANCE


def _by_keypoints(own: Keypoints, frame: Keypoints) -> tuple[int, Warp]:
    """The warp on which most matched keypoints agree, with their number."""
    if min(len(own.points), len(frame.points)) < MIN_AGREEING:
        return 0, np.eye(3)
    nearest = cv2.BFMatcher().knnMatch(frame.descriptors, own.descriptors, k=2)
    pairs = [best for best, second in nearest if best.distance < DISTINCT_MATCH * second.distance]
    if len(pairs) < MIN_AGREEING:
        return 0, np.eye(3)
    # From the frame to the reference, so that the slack does not depend on the frame's size.
    warp, agreeing = cv2.estimateAffine2D(
        frame.points[[pair.queryIdx for pair in pairs]],
        own.points[[pair.trainIdx for pair in pairs]],
        ransacReprojThreshold=KEYPOINT_SLACK,
    )
    if warp is None:
        return 0, np.eye(3)
    return int(agreeing.sum()), np.linalg.pinv(np.vstack([warp, (0, 0, 1)]))


def _reference_in_frame(original: Original, grey: Grey) -> Iterator[tuple[float, Warp]]:
    """As the reference is, or squeezed to the frame's shape or into a square."""
    shapes: list[float] = []
    for height, width in (original.grey.shape, grey.shape, (1, 1)):
        if all(abs(np.log(width / height / shape)) > SAME_SHAPE for shape in shapes):
            shapes.append(width / height)
    windows = [
        (window, warp @ mirror)
        for shape in shapes
        for side, _, mirror in original.sides
        for window, warp in [_window(side, shape)]
    ]
    return _slide(windows, grey, SEARCH_SIDE)


def _frame_in_reference(original: Original, grey: Grey) -> Iterator[tuple[float, Warp]]:
    """The frame as a part of the reference, enlarged."""
    window = _window(grey, grey.shape[1] / grey.shape[0])
    for side, _, mirror in original.sides:
        for match, warp in _slide([window], side, MAX_ZOOM * WINDOW_SIDE):
            yield match, np.linalg.inv(warp) @ mirror


def _window(grey: Grey, shape: float) -> tuple[Grey, Warp]:
    return _sized(grey, WINDOW_SIDE * min(1, shape), WINDOW_SIDE / max(1, shape))


def _slide(
    windows: Sequence[tuple[Grey, Warp]], grey: Grey, side: int
) -> Iterator[tuple[float, Warp]]:
    """Each window's best match at each size of the picture, from a long side of `side` down."""
    largest, shrink = _resized(grey, min(1, side / max(grey.shape)))
    for step in range(int(np.log(max(largest.shape) / WINDOW_SIDE) / np.log(SCALE_STEP)) + 2):
        level, further = _resized(largest, SCALE_STEP**-step)
        for window, warp in windows:
            if level.shape[0] >= window.shape[0] and level.shape[1] >= window.shape[1]:
                matches = cv2.matchTemplate(level, window, cv2.TM_CCOEFF_NORMED)
                _, match, _, (x, y) = cv2.minMaxLoc(matches)
                yield match, np.linalg.inv(further @ shrink) @ _shift(x, y) @ warp


def _fit(reference: Grey, grey: Grey, warp: Warp, needed: float) -> Warp | None:
    for _ in range(FITS):
        box = _covered(reference, grey, warp)
        zoom = min(1, FIT_SIDE / max(box.width, box.height, 1))
        if min(box.width, box.height) * zoom < MIN_FIT_SIDE:
            return None
        cut, to_cut = _cut(grey, box, zoom)
        x, y = np.minimum(1, np.linalg.norm((to_cut @ warp)[:2, :2], axis=0))
        small, to_small = _sized(reference, x * reference.shape[1], y * reference.shape[0])
        try:
            onto_small = _aligned(cut, small, to_small @ np.linalg.inv(to_cut @ warp))
            warp = np.linalg.inv(onto_small @ to_cut) @ to_small
        except (cv2.error, np.linalg.LinAlgError):  # the two are so unlike that the fit diverges
            return None
        reached = _resemblance(_laid_over(small, cut, onto_small), small)
        if not MIN_WINDOW_MATCH <= reached < CLOSE:
            break
    return warp if reached >= needed else None


def _aligned(cut: Grey, reference: Grey, warp: Warp) -> Warp:
    """Refines a warp from the cut to the reference, without the edge, which a blur falsifies."""
    edge = max(1, round(FIT_EDGE * min(cut.shape)))
    inner = blurred(cut.astype(np.float32), 1)[edge:-edge, edge:-edge].copy()
    start = (warp @ _shift(edge, edge))[:2].astype(np.float32)
    smooth = blurred(reference.astype(np.float32), 1)
    _, fitted = cv2.findTransformECC(inner, smooth, start, cv2.MOTION_AFFINE, _FIT_UNTIL, None, 1)
    return np.vstack([fitted, (0, 0, 1)]) @ _shift(-edge, -edge)


def _placement(reference: Grey, grey: Grey, warp: Warp) -> Placement:
    canvas, to_canvas = _resized(reference, PATCH_SIDE / max(reference.shape))
    scale = float(np.sqrt(abs(np.linalg.det(warp @ np.linalg.inv(to_canvas)))))
    box = _covered(reference, grey, warp)
    cut, to_cut = _cut(grey, box, min(1, 1 / scale))
    patch = _laid_over(canvas, cut, to_canvas @ np.linalg.inv(to_cut @ warp))
    return Placement(box, patch, canvas.astype(np.float32), min(1, scale))


def _cut(grey: Grey, box: Box, zoom: float) -> tuple[Grey, Warp]:
    cut, shrink = _resized(box.crop(grey), zoom)
    return cut, shrink @ _shift(-box.left, -box.top)


def _resemblance(patch: Grey, reference: Grey) -> float:
    """Broad shapes are left out, since any dark blob has those of a shirt."""
    one, other = (blurred(p, 1) - blurred(p, 2.5) for p in (patch, reference.astype(np.float32)))
    shown = np.isfinite(one)
    if shown.mean() < MIN_SHOWN or not one[shown].std() * other[shown].std():
        return 0.0
    return float(np.corrcoef(one[shown], other[shown])[0, 1])


def _laid_over(canvas: Grey, cut: Grey, warp: Warp) -> Grey:
    height, width = canvas.shape
    patch = cv2.warpAffine(cut.astype(np.float32), warp[:2], (width, height), borderValue=(np.nan,))
    x, y = round(RIM * width), round(RIM * height)
    return np.pad(patch[y : height - y, x : width - x], ((y, y), (x, x)), constant_values=np.nan)


def blurred(grey: Grey, sigma: float) -> Grey:
    """Of the pixels that are there: a NaN stays, and does not spread."""
    shown = np.isfinite(grey)
    total = cv2.GaussianBlur(np.nan_to_num(grey), (0, 0), sigma)
    weight = cv2.GaussianBlur(shown.astype(np.float32), (0, 0), sigma)
    return total / np.where(shown, weight, np.float32(np.nan))


def _covered(reference: Grey, grey: Grey, warp: Warp) -> Box:
    height, width = reference.shape
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)])
    moved = _moved(corners - 0.5, warp) + 0.5
    return Box.within(grey, [*moved.min(axis=0), *moved.max(axis=0)])


def _grey(picture: Picture) -> Grey:
    return cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY)


def _resized(grey: Grey, scale: float) -> tuple[Grey, Warp]:
    return _sized(grey, scale * grey.shape[1], scale * grey.shape[0])


def _sized(grey: Grey, width: float, height: float) -> tuple[Grey, Warp]:
    """With the warp that leads to the result."""
    size = max(1, round(width)), max(1, round(height))
    x, y = size[0] / grey.shape[1], size[1] / grey.shape[0]
    warp = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA), warp


def _shift(x: float, y: float) -> Warp:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _moved(points: NDArray[Any], warp: Warp) -> NDArray[Any]:
    return np.asarray(points @ warp[:2, :2].T + warp[:2, 2])
