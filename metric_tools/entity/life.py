"""Motion of a face's own: change that no warp of a photograph, lighting or overlay explains.

`damage.stillness` judges the whole picture, which a photograph may be only a part of.
A face is set against one a second before and one a second after. Each of those is bent onto
it by optical flow, and relit. A place is alive only if all three still differ there: whatever is
laid over a photograph moves on, and leaves two of them alike.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.entity.appearance import Box, Grey

Levels = NDArray[np.float32]

LAG, STEP, REACH = 1.0, 0.75, 1.5  # seconds: to the other two; between tests; that a test covers
LEAST_MOMENTS = 3
FACE_MARGIN = 1.2
CLOSE_UP, BORDER = 96, 10  # pixels: the side of a face's square, and what is left out round it
GRAIN, SPOT, SHADING, BEND = 1.0, 1.5, 10.0, 8.0  # sigmas, in those pixels
FLOW_CONTRAST, LEAST_CONTRAST = 45, 2  # grey levels
BUSIEST = 99.5  # percentile; a mouth or a blink fills more of a face
# In hundredths of the picture's contrast. A warp is never undone exactly, least of all at edges
# and where it bends much, and coding leaves a little everywhere.
EDGE_SLACK, BEND_SLACK, CODING = 0.1, 0.5, 1.4
DEAD, ALIVE = 0.8, 1.15  # the busiest place's change, over what those excuse


def of_face(
    times: Sequence[float], frames: Sequence[Grey], boxes: Sequence[Box], *, drawn: bool
) -> list[float]:
    """From 0 to 1, for each frame of one track.

    A drawing is held for long, so it is tested everywhere, and one sign of life covers it all.
    """
    at = np.asarray(times)
    lag = min(LAG, (at[-1] - at[0]) / (4 if drawn else 2))
    count = len(at) if drawn else 1 + round((at[-1] - at[0] - 2 * lag) / STEP)
    found = {}
    for time in np.linspace(at[0] + lag, at[-1] - lag, count):
        now = 1 + int(np.abs(at[1:-1] - time).argmin())
        if now not in found:
            before = int(np.abs(at[:now] - at[now] + lag).argmin())
            after = now + 1 + int(np.abs(at[now + 1 :] - at[now] - lag).argmin())
            squares = {n: boxes[n].square(FACE_MARGIN) for n in (before, now, after)}
            followed = [_close_up(frames[n], square) for n, square in squares.items()]
            found[now] = _evidence(followed, [_close_up(frames[n], squares[now]) for n in squares])
            if drawn and found[now] >= ALIVE:
                break
    gaps = np.abs(at[:, None] - at[list(found)])
    covers = gaps <= np.maximum(np.inf if drawn else REACH, gaps.min(axis=1, keepdims=True))
    evidence = (covers * list(found.values())).max(axis=1)
    return [float(life) for life in np.interp(evidence, [DEAD, ALIVE], [0, 1])]


def _close_up(frame: Grey, box: Box) -> Levels:
    """Not a number outside the frame."""
    shift = np.array([[1.0, 0, -box.left], [0, 1, -box.top]])
    size, levels = (max(1, box.width), max(1, box.height)), frame.astype(np.float32)
    crop = cv2.warpAffine(levels, shift, size, flags=cv2.INTER_NEAREST, borderValue=(np.nan,))
    method = cv2.INTER_AREA if box.width > CLOSE_UP else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(crop, (CLOSE_UP, CLOSE_UP), interpolation=method), np.float32)


def _evidence(followed: Sequence[Levels], fixed: Sequence[Levels]) -> float:
    """From three close-ups that follow the face, and three of one place in the frame."""
    before, now, after = followed
    (earlier, bend, seen), (later, other_bend, other_seen) = _fit(before, now), _fit(after, now)
    shown = _blurred(_filled(now), GRAIN)
    unmoved = _all_differ(*(_blurred(_filled(picture), GRAIN) for picture in fixed))
    unit = (float(_filled(now).std()) + LEAST_CONTRAST) / 100
    slope = _blurred(np.hypot(*np.gradient(shown)), SPOT) / unit
    change = np.minimum(_all_differ(earlier, shown, later), unmoved) / unit
    change /= 1 + EDGE_SLACK * slope

    border = np.ones((2 * BORDER + 1,) * 2, np.uint8)
    inside = cv2.erode((seen & other_seen).astype(np.uint8), border, borderValue=(0,)) > 0
    if not inside.any():
        return 0.0
    bent = np.median(np.minimum(bend, other_bend)[inside]) / unit
    rest, busiest = np.percentile(change[inside], [50, BUSIEST])
    return float(busiest / (CODING + rest + BEND_SLACK * bent))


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


def _all_differ(one: Levels, two: Levels, three: Levels) -> Levels:
    gaps = (one - two, one - three, two - three)
    return np.asarray(np.min([_blurred(np.abs(gap), SPOT) for gap in gaps], axis=0))


def _filled(picture: Levels) -> Levels:
    known = np.isfinite(picture)
    return np.where(known, picture, picture[known].mean() if known.any() else 0)


def _blurred(picture: Levels, sigma: float) -> Levels:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma), np.float32)
