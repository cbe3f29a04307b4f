"""Motion of a face's own: change that no warp of a photograph, lighting or overlay explains.

`damage.stillness` judges the whole picture, which a photograph may be only a part of.
Each view of a face is bent onto the most typical one by optical flow, and relit. A place is alive
if its level still spreads to both sides of the median. An overlay that passes by touches too few
views for that, and one that comes and goes spreads it to one side.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.entity.appearance import Box, Grey

Levels = NDArray[np.float32]

STRETCH = 12  # moments that are judged together; about 3 s
LEAST_MOMENTS = 3
FACE_MARGIN = 1.2
CLOSE_UP, BORDER = 96, 10  # pixels: the side of a face's square, and what is left out round it
GRAIN, SPOT, SHADING, BEND = 1.0, 1.5, 10.0, 8.0  # sigmas, in those pixels
FLOW_CONTRAST, LEAST_CONTRAST = 45, 2  # grey levels
BUSIEST = 99.5  # percentile; a mouth or a blink fills more of a face
TAIL = 0.2  # share of the views, at either end, that an overlay may touch
# A warp is never undone exactly, so the change is divided by 1 + how much was bent. Both are in
# hundredths of the face's contrast.
DEAD, ALIVE = 1.1, 1.45


def of_face(frames: Sequence[Grey], boxes: Sequence[Box]) -> list[tuple[float, int]]:
    """For each stretch of one track: its life from 0 to 1, and its number of frames."""
    lives = []
    for own in np.array_split(range(len(frames)), max(1, round(len(frames) / STRETCH))):
        found = evidence([frames[n] for n in own], [boxes[n].square(FACE_MARGIN) for n in own])
        lives.append((float(np.interp(found, [DEAD, ALIVE], [0, 1])), len(own)))
    return lives


def evidence(frames: Sequence[Grey], squares: Sequence[Box]) -> float:
    views = [_close_up(frame, square) for frame, square in zip(frames, squares, strict=True)]
    filled = np.array([_filled(view) for view in views])
    typical = int(np.square(filled - np.median(filled, axis=0)).mean(axis=(1, 2)).argmin())
    others = views[:typical] + views[typical + 1 :]
    fitted, bends, seen = zip(*(_fit(view, views[typical]) for view in others), strict=True)
    # What does not change where it lies in the frame is dead too, however the box may wander.
    fixed = [_blurred(_filled(_close_up(frame, squares[typical])), GRAIN) for frame in frames]
    change = np.minimum(_spread([*fitted, fixed[typical]]), _spread(fixed))

    known, border = np.mean(seen, axis=0) > 1 - TAIL, np.ones((2 * BORDER + 1,) * 2, np.uint8)
    inside = cv2.erode(known.astype(np.uint8), border, borderValue=(0,)) > 0
    if not inside.any():
        return 0.0
    unit = (float(filled[typical].std()) + LEAST_CONTRAST) / 100
    bent = np.median(np.median(bends, axis=0)[inside])
    return float(np.percentile(change[inside], BUSIEST) / (unit + bent))


def _close_up(frame: Grey, box: Box) -> Levels:
    """Not a number outside the frame."""
    shift = np.array([[1.0, 0, -box.left], [0, 1, -box.top]])
    size, levels = (max(1, box.width), max(1, box.height)), frame.astype(np.float32)
    crop = cv2.warpAffine(levels, shift, size, flags=cv2.INTER_NEAREST, borderValue=(np.nan,))
    method = cv2.INTER_AREA if box.width > CLOSE_UP else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(crop, (CLOSE_UP, CLOSE_UP), interpolation=method), np.float32)


def _fit(other: Levels, now: Levels) -> tuple[Levels, Levels, NDArray[np.bool_]]:
    """The other picture bent, relit and refocused to fit; how much it bent; where it reaches."""
    flow = _flow(_filled(now), _filled(other))
    y, x = np.indices(now.shape, np.float32)
    across, down = x + flow[..., 0], y + flow[..., 1]
    bent = cv2.remap(other, across, down, cv2.INTER_CUBIC, borderValue=(np.nan,))
    seen, shown = np.isfinite(bent + now), _blurred(_filled(now), GRAIN)

    level = _blurred(np.where(seen, bent, _filled(now)), GRAIN) / 255
    details = [level - _blurred(level, sigma) for sigma in (GRAIN, 3 * GRAIN)]
    terms = np.stack([np.ones_like(level), level, level**2, *details], axis=-1)
    relit = terms @ np.linalg.lstsq(terms[seen][::7], shown[seen][::7])[0]
    relit += _blurred((shown - relit) * seen, SHADING)

    uneven, (slope_down, slope_across) = flow - _blurred(flow, BEND), np.gradient(shown)
    bend = np.abs(uneven[..., 0] * slope_across + uneven[..., 1] * slope_down)
    return relit, _blurred(bend, SPOT), seen


def _flow(one: Levels, other: Levels) -> Levels:
    """Supple enough to follow a ripple."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(0)
    finder.setVariationalRefinementIterations(10)
    finder.setVariationalRefinementAlpha(5)
    levelled = (
        128 + (p - p.mean()) * FLOW_CONTRAST / (p.std() + LEAST_CONTRAST) for p in (one, other)
    )
    first, second = (picture.clip(0, 255).astype(np.uint8) for picture in levelled)
    return np.asarray(finder.calc(first, second, np.empty(0)), np.float32)


def _spread(views: Sequence[Levels]) -> Levels:
    ranked, tail = np.sort(views, axis=0), int(TAIL * (len(views) - 1))
    middle = ranked[len(views) // 2]
    return _blurred(np.minimum(middle - ranked[tail], ranked[-1 - tail] - middle), SPOT)


def _filled(picture: Levels) -> Levels:
    known = np.isfinite(picture)
    return np.where(known, picture, picture[known].mean() if known.any() else 0)


def _blurred(picture: Levels, sigma: float) -> Levels:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma), np.float32)
