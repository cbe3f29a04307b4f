"""Motion of a subject's own: change that no warp of a photograph, lighting or overlay explains.

`damage.stillness` compares two whole pictures, so it misses an inset, and most warps.
Here each view is bent onto the most typical one by optical flow, and relit. A place is alive
if its level still spreads to both sides of the median. An overlay that passes by touches too few
views for that, and one that comes and goes spreads it to one side.

A face must pass two more tests. Its change must be broad, as that of a mark which jitters is not;
and it must lie at the face's own edges, as that of a film blended over it does not.

A warp and a film together pass both. But a film only adds to a picture, while a mouth that opens or
a head that turns takes something away. So a face that fits a reference must also depart from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.entity import marks
from metric_tools.entity.appearance import Box, Grey, Levels, Picture
from metric_tools.entity.rule import NEGLIGIBLE

LEAST_MOMENTS = 3
FACE_MARGIN = 1.2
CLOSE_UP = 96  # pixels: the side of a face's square
GRAIN, SPOT, SHADING, BEND = 1.0, 1.5, 10.0, 8.0  # sigmas, in pixels
FLOW_CONTRAST, LEAST_CONTRAST = 45, 2  # grey levels
TAIL = 0.2  # share of the views, at either end, that an overlay may touch


@dataclass(frozen=True)
class Scale:
    stretch: int  # views that are judged together
    border: int  # pixels that are left out
    busiest: float  # the percentile of the change that counts
    dead_to_alive: tuple[float, float]  # that change, over 1 + how much was bent to fit


# Change and bending are in hundredths of the contrast. A warp is never undone exactly.
FACE = Scale(12, 10, 99.5, (1.0, 1.3))
PICTURE = Scale(8, 5, 99.9, (1.4, 1.9))
WARPED = (0.7, 1.0)  # a picture that was bent less is left to `damage.stillness`
MOST_BENT = 8  # more than this is a change of view
# The upper quartile of a face's change, over LEAST_BENT + how much was bent. A mouth takes the jaw
# and the cheeks along.
BROAD, LEAST_BENT = (0.3, 0.42), 0.5
RESAMPLED = 1.2  # a face that has moved is excused as if it were bent so much
BROW = np.s_[2:52, 2:-2]  # of a close-up: all above the nose, which may rightly not change at all
EDGES, FLATS = 0.9, 0.6  # quantiles of the slope
CODING = 0.5  # change that says nothing
AT_EDGES, SLIP = (1.4, 2.0), (0.2, 0.3)  # times the change of the flats; or else in pixels
FEATURES, FEATURE_SPOT = np.s_[..., 14:-10, 16:-16], 2.5  # of a close-up, brow to chin; a sigma
ROUGH_FIT, FIT = 0.5, (0.75, 0.85)  # correlations of a portrait with the mean view; once it is bent
LOST_IN = 0.25  # share of the views in which a feature must be gone
DEPARTED = (0.5, 0.6)  # the share of it that is gone, over what is added to the plain skin
LEAST_GAIN = 0.05


@dataclass(frozen=True)
class Change:
    levels: Levels  # of each place that counts
    bent: float

    def at(self, percentile: float) -> float:
        return float(np.percentile(self.levels, percentile)) if self.levels.size else 0.0


def of_face(
    frames: Sequence[Grey],
    boxes: Sequence[Box],
    portraits: Sequence[Levels] = (),
    *,
    drawn: bool = False,
) -> list[tuple[float, int]]:
    """For each stretch of one track: its life from 0 to 1, and its number of frames.

    In a drawing, the mouth may move alone.
    """
    lives = []
    for own in _stretches(len(frames), FACE):
        squares = [boxes[n].square(FACE_MARGIN) for n in own]
        views = [_close_up(frames[n], square) for n, square in zip(own, squares, strict=True)]
        typical = _typical(views)
        # What does not change where it lies in the frame is dead too, however the box may wander.
        fixed = [_close_up(frames[n], squares[typical]) for n in own]
        lettered = np.mean([marks.lettered_rows(_filled(view)) for view in views], axis=0) >= TAIL
        change = _change(views, fixed, typical, FACE, np.flatnonzero(lettered).tolist())
        at_edges, moved = _brow(fixed, typical)
        # The flow loses its way in a gross ripple, and leaves the more change.
        excused = (1 + max(change.bent, RESAMPLED * moved)) * max(1, change.bent / MOST_BENT)
        busy = np.interp(change.at(FACE.busiest) / excused, FACE.dead_to_alive, [0, 1])
        bar = np.multiply(BROAD, min(1, len(own) / FACE.stretch))  # fewer views spread less
        broad = 1 if drawn else np.interp(change.at(75) / (LEAST_BENT + change.bent), bar, [0, 1])
        alive = float(min(busy, broad, at_edges + moved))
        if alive and portraits and not drawn:
            alive = min(alive, _departure(views, portraits))
        lives.append((alive, len(own)))
    return lives


def portrait(picture: Picture, face: Box) -> Levels:
    grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    return _filled(_close_up(grey, face.square(FACE_MARGIN)))


def is_marked(frame: Grey, face: Box) -> bool:
    return bool(marks.drawn_over(_filled(_close_up(frame, face.square(1)))))


def of_shot(sketches: Sequence[Grey]) -> float:
    """0 if the whole of a shot is one picture under a warp."""
    life = float(len(sketches) <= LEAST_MOMENTS)
    for own in _stretches(len(sketches), PICTURE):
        if life < 1:
            views = [sketches[n].astype(np.float32) for n in own]
            change = _change(views, views, _typical(views), PICTURE)
            busy = change.at(PICTURE.busiest) / (1 + min(change.bent, MOST_BENT))
            alive = np.interp(busy, PICTURE.dead_to_alive, [0, 1])
            life = max(life, float(alive), float(np.interp(change.bent, WARPED, [1, 0])))
    return life


def _stretches(count: int, scale: Scale) -> list[NDArray[np.intp]]:
    return np.array_split(np.arange(count), max(1, round(count / scale.stretch)))


def _typical(views: Sequence[Levels]) -> int:
    filled = np.array([_filled(view) for view in views])
    return int(np.square(filled - np.median(filled, axis=0)).mean(axis=(1, 2)).argmin())


def _change(
    views: Sequence[Levels],
    fixed: Sequence[Levels],
    typical: int,
    scale: Scale,
    hidden_rows: Sequence[int] = (),
) -> Change:
    fits = (_fit(view, views[typical]) for n, view in enumerate(views) if n != typical)
    fitted, bends, seen = zip(*fits, strict=True)
    unmoved = [_blurred(_filled(view), GRAIN) for view in fixed]
    change = np.minimum(_spread([*fitted, unmoved[typical]]), _spread(unmoved))

    known, border = np.mean(seen, axis=0) > 1 - TAIL, np.ones((2 * scale.border + 1,) * 2, np.uint8)
    inside = cv2.erode(known.astype(np.uint8), border, borderValue=(0,)) > 0
    inside[list(hidden_rows)] = False
    unit = _unit(views[typical])
    bent = float(np.median(np.median(bends, axis=0)[inside])) if inside.any() else 0.0
    return Change(change[inside] / unit, bent / unit)


def _brow(fixed: Sequence[Levels], typical: int) -> tuple[float, float]:
    """From 0 to 1: whether its edges change more than the skin between, and whether they move."""
    views = np.array([_blurred(_filled(view), GRAIN) for view in fixed]) / _unit(fixed[typical])
    slope = _blurred(np.hypot(*np.gradient(np.median(views, axis=0))), GRAIN)[BROW]
    details = views - [_blurred(view, 4 * GRAIN) for view in views]
    change = _blurred(np.median(np.abs(details - np.median(details, axis=0)), axis=0), GRAIN)[BROW]
    edges, flats = slope >= np.quantile(slope, EDGES), slope <= np.quantile(slope, FLATS)
    at_edges = (np.median(change[edges]) + CODING) / (change[flats].mean() + NEGLIGIBLE)
    slip = np.median(change[edges] / (slope[edges] + NEGLIGIBLE))
    return float(np.interp(at_edges, AT_EDGES, [0, 1])), float(np.interp(slip, SLIP, [0, 1]))


def _departure(views: Sequence[Levels], portraits: Sequence[Levels]) -> float:
    """0 if all of one portrait is there in nearly every view, whatever else is."""
    filled = [_filled(view) for view in views]
    mean = np.mean(filled, axis=0)
    either_way = [np.ascontiguousarray(p[:, ::way]) for p in portraits for way in (1, -1)]
    rough = [_correlation(_features(p), _features(_bent_onto(p, mean))) for p in either_way]
    if max(rough) < ROUGH_FIT:
        return 1.0
    nearest = either_way[int(np.argmax(rough))]
    own, shown = _features(nearest), np.array([_features(_bent_onto(nearest, v)) for v in filled])
    fit = _correlation(own, np.median(shown, axis=0))

    energy = _blurred(own**2, FEATURE_SPOT)
    gains = (shown * own).sum(axis=(1, 2), keepdims=True) / energy.sum()
    added = shown / np.maximum(gains, LEAST_GAIN) - own
    gone = [_blurred(-own * one, FEATURE_SPOT) / (energy + energy.mean()) for one in added]
    on_skin = np.median(np.square(added[:, energy <= np.median(energy)]).mean(axis=1))
    film = np.sqrt(on_skin / energy.mean()) + NEGLIGIBLE
    departed = np.quantile(gone, 1 - LOST_IN, axis=0).max() / film
    return float(max(np.interp(fit, FIT, [1, 0]), np.interp(departed, DEPARTED, [0, 1])))


def _features(view: Levels) -> Levels:
    return (_blurred(view, GRAIN) - _blurred(view, 2 * GRAIN))[FEATURES]


def _bent_onto(target: Levels, view: Levels) -> Levels:
    sources = np.dstack(list(np.indices(target.shape, np.float32)[::-1])) + _flow(target, view)
    bent = cv2.remap(view, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(bent, np.float32)


def _correlation(one: Levels, other: Levels) -> float:
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + NEGLIGIBLE))


def _unit(view: Levels) -> float:
    return (float(_filled(view).std()) + LEAST_CONTRAST) / 100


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


def _blurred(picture: NDArray[np.floating], sigma: float) -> Levels:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma), np.float32)
