"""Faults of motion, frame by frame, from grey thumbnails of shape (frames, rows, columns).

Levels are out of 255. `rate` is in frames a second.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Thumbnails = NDArray[np.float32]
Series = NDArray[np.float64]  # one value for each frame

BLANK_DEVIATION = 2.0
BLACK_LEVEL, BLACK_SHARE = 10, 0.98
DARK = 16.0  # added to a frame's brightness, so that ratios stay calm near black

HOLD_SECONDS = 0.2  # animation and changes of frame rate repeat a picture for less
DRAWN_HOLD_SECONDS = 2.0  # for which animation that is asked for may hold a drawing
STILL_CHANGE, MOVING_CHANGE = 1.0, 3.0  # of the cell that changes most
GRAIN_SPREAD = 4.0  # grain changes some cell by about this many times the median jitter
GRAIN_CHANGE = 8.0  # a greater change is never put down to grain

FLICKER_SECONDS = 0.5
JUMP, JUMP_STANDS_OUT = 0.03, 4  # a share of the brightness, in one frame; times the next step
SAME_SCENE = 0.6  # the correlation of two frames, under which a cut lies between them
EXTREME = 0.05  # share of a picture, at either end of its levels
WHITE = 220  # skin and other warm colours lose their red channel from here on
BRIGHTENED = (0.1, 0.3)  # the log of a frame's median level over that of its shot's darker frames
LIT = (50, 90)  # its median level; in a darker scene, white that dies down again is a flame
ORDER_SECONDS = 2.0
CODING_DISTANCE = 0.25  # between two codings of one picture
HALF_ACTIVE = 0.04  # a cell that varies by this share of the contrast has half its weight
LEAST_WEIGHT = 1e-4  # so that a picture in which nothing moves is measured all over
LEAST_ACTIVE = 0.25  # share of the picture; the sharpness of a sliver is mostly chance


def blank(thumbnails: Thumbnails) -> Series:
    """1 for a frame of one shade, or one that is black but for a speck; else 0."""
    black = (thumbnails < BLACK_LEVEL).mean(axis=(1, 2)) >= BLACK_SHARE
    return np.asarray(black | (thumbnails.std(axis=(1, 2)) < BLANK_DEVIATION), np.float64)


def cuts(thumbnails: Thumbnails) -> NDArray[np.bool_]:
    """True for each frame that shows another scene than the one before it.

    It must do so without its extreme levels too, or a bright mark that moves would make many.
    """
    low, high = np.quantile(thumbnails, [EXTREME, 1 - EXTREME], axis=(1, 2), keepdims=True)
    return _is_unlike(thumbnails) & _is_unlike(thumbnails.clip(low, high).astype(np.float32))


def _is_unlike(thumbnails: Thumbnails) -> NDArray[np.bool_]:
    centred = thumbnails - thumbnails.mean(axis=(1, 2), keepdims=True)
    deviations = centred.std(axis=(1, 2)) + 1e-3
    alike = (centred[1:] * centred[:-1]).mean(axis=(1, 2)) / (deviations[1:] * deviations[:-1])
    return np.asarray(np.append(False, alike < SAME_SCENE))


def frozen(thumbnails: Thumbnails, rate: float, seconds: float = HOLD_SECONDS) -> Series:
    """1 for every frame of a hold of over `seconds`, 0 where anything in the picture moves."""
    length = min(round(seconds * rate) + 1, len(thumbnails))
    levelled = _levelled(thumbnails)
    triples = zip(levelled, levelled[1:], levelled[2:], strict=False)
    # Grain changes direction at every frame; smooth motion and repeated frames do not.
    jitter = [np.median(np.abs(a - 2 * b + c)[::2, ::2]) for a, b, c in triples]
    changes = []
    for start in range(len(levelled) - length + 1):
        grain = GRAIN_SPREAD * min(jitter[start : start + length - 2], default=0)
        change = np.ptp(levelled[start : start + length], axis=0).max()
        changes.append(change - min(grain, GRAIN_CHANGE))
    stillest = sliding_window_view(np.pad(changes, length - 1, "edge"), length).min(axis=1)
    return np.asarray(np.interp(stillest, [STILL_CHANGE, MOVING_CHANGE], [1, 0]))


def relighting(thumbnails: Thumbnails) -> Series:
    """From each frame to the next, the log of the change of brightness that most cells share.

    Something bright that crosses the picture changes its mean, and not its typical cell.
    """
    overall = np.diff(np.log(thumbnails.mean(axis=(1, 2), dtype=np.float64) + DARK))
    cells = np.log(thumbnails[:, ::2, ::2].reshape(len(thumbnails), -1) + DARK)
    quarter = cells.shape[1] // 4
    typical = np.sort(np.diff(cells, axis=0))[:, quarter : cells.shape[1] - quarter].mean(axis=1)
    return np.asarray(np.median([overall, typical, np.zeros_like(overall)], axis=0))


def flicker(thumbnails: Thumbnails, rate: float, *, across_cuts: bool = True) -> Series:
    """The change of brightness a frame that is soon undone, as a share. A cut or fade has none.

    A jump just after the start, or just before the end, is a flash of which half is seen.
    """
    steps = relighting(thumbnails)
    is_cut = cuts(thumbnails)[1:]
    if not across_cuts:
        steps[is_cut] = 0
    reach = max(1, round(FLICKER_SECONDS * rate / 2))
    sizes = np.pad(np.abs(steps), 1)
    is_jump = sizes[1:-1] > np.maximum(JUMP, JUMP_STANDS_OUT * np.maximum(sizes[:-2], sizes[2:]))
    jumps = steps * (is_jump & ~is_cut)
    closed = np.concatenate([[-jumps[: 2 * reach].sum()], steps, [-jumps[-2 * reach :].sum()]])
    windows = sliding_window_view(np.pad(closed, 2 * reach - 1), 2 * reach)
    undone = np.abs(windows).mean(axis=1) - np.abs(windows.mean(axis=1))
    # The windows that are centred outside the clip are folded back into it.
    frames = np.pad(np.arange(len(thumbnails)), reach, "symmetric")
    return np.asarray(np.bincount(frames, undone), np.float64)


def burnout(thumbnails: Thumbnails) -> Series:
    """The share of the picture that has gone white as the whole of its shot grew brighter."""
    shares = []
    for shot in np.split(thumbnails, np.flatnonzero(cuts(thumbnails))):
        white = (shot > WHITE).mean(axis=(1, 2))
        median = np.median(shot[:, ::2, ::2], axis=(1, 2))
        level = np.log(median + DARK)
        darker = level <= np.quantile(level, 0.1)
        brightened = np.interp(level - level[darker].mean(), BRIGHTENED, [0, 1])
        burnt = np.maximum(0, white - white[darker].mean()) * brightened
        lasting = np.minimum.accumulate(burnt[::-1])[::-1]
        shares.append(np.maximum(lasting, burnt * np.interp(median, LIT, [0, 1])))
    return np.concatenate(shares)


def disorder(thumbnails: Thumbnails, rate: float) -> Series:
    """From 0 to 1: how much nearer a frame is to some earlier one than to the one before it.

    After a cut, all earlier frames are about equally far.
    """
    levelled, reach = _levelled(thumbnails), round(ORDER_SECONDS * rate)
    shares = np.zeros(len(levelled))
    for index in range(1, len(levelled)):
        gaps = levelled[max(0, index - reach) : index] - levelled[index]
        distances = np.sqrt(np.square(gaps).mean(axis=(1, 2))) + CODING_DISTANCE
        shares[index] = 1 - distances.min() / distances[-1]
    return shares


def activity(thumbnails: Thumbnails) -> NDArray[np.float32]:
    """For each cell: near 0 if it or a neighbour never changes, as under a logo; else near 1.

    Blank frames and a change of the whole picture's brightness do not count.
    """
    shown = thumbnails[blank(thumbnails) == 0]
    if not len(shown):
        return np.ones_like(thumbnails[0])
    variance = np.minimum(shown.var(axis=0), _levelled(shown).var(axis=0))
    least = sliding_window_view(np.pad(variance, 1, "edge"), (3, 3)).min(axis=(2, 3))
    half = HALF_ACTIVE**2 * shown.var(axis=(1, 2)).mean()
    return np.asarray(least**2 / (least**2 + half**2) + LEAST_WEIGHT, np.float32)


def broadened(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Where little moves, every cell gains some weight."""
    return np.asarray(weights + max(0, LEAST_ACTIVE - weights.mean()), np.float32)


def _levelled(thumbnails: Thumbnails) -> Thumbnails:
    """All at the clip's mean brightness and contrast, so that flicker does not pass for motion."""
    centred = thumbnails - thumbnails.mean(axis=(1, 2), keepdims=True)
    contrast = centred.std(axis=(1, 2), keepdims=True) + 1e-3
    return np.asarray(centred * (contrast.mean() / np.maximum(contrast, BLANK_DEVIATION)))
