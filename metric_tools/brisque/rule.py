"""From what is measured in each frame to its faults. A frame with none is worth all its points.

A scale maps a measure to the share of the frame's worth that it takes, and is joined by straight
lines. Each begins past what undamaged clips measure, so they tie.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

import numpy as np

from metric_tools.brisque.faults import Fault
from metric_tools.contract import Effect
from metric_tools.damage.motion import Series

Scale = Mapping[float, float]

# Sharpening can undo a mild blur in part, so the scale is flattest there.
BLUR = {0.0031: 0, 0.0039: 0.14, 0.0054: 0.18, 0.0068: 0.5, 0.01: 0.7, 0.014: 0.8}
LINES = {16.0: 0.9, 64: 0.35, 144: 0.05, 256: 0}
SHARPENING = {-0.35: 0, 0.0: 0.12, 1.0: 0.55}
NOISE = {1.0: 0, 4.0: 0.35, 12.0: 0.75, 30.0: 0.95}
BLOCKINESS = {0.18: 0, 0.6: 0.25, 2.0: 0.6}
HARSHNESS = {0.3: 0, 0.4: 0.06, 0.8: 0.45}
GARISHNESS = {0.11: 0, 0.4: 0.35}
CONTRAST = {0.05: 0.8, 0.3: 0.3, 0.68: 0}
FLICKER = {0.01: 0, 0.04: 0.45, 0.2: 0.85}
HEALTH_FLICKER = {0.01: 0, 0.04: 1}  # a frame that plainly flickers is not healthy at all
ASKED_FLICKER = {0.15: 0, 0.4: 0.5}  # a torch or lightning stays under it; a broken clip does not
DISORDER = {0.2: 0, 0.5: 0.6}
REPEATING_DISORDER = {0.45: 0, 0.75: 0.6}  # flames and drawn cycles come back to earlier pictures
BURNOUT = {0.01: 0, 0.15: 0.5, 1.0: 1}
ASKED_BURNOUT = {0.25: 0, 1.0: 1}  # fireworks whiten a part of the picture
OVERLAY = 0.03  # so little that hiding an overlay gains less than any damage would cost

MEASURED_LINES = 288  # in fewer, texture is finer: it hides blur, or passes for noise or sharpening
SMALL_SLOPE = 0.45  # by which the slope of a sound picture rises as its size is halved
FLASH_SECONDS = 0.2  # of plain flicker are flagged, in a clip of any length
PLAIN_FLICKER = 0.025
ORDER_SECONDS = 1.0  # over which disorder is averaged
BLOCK_FRAMES = 5  # over which blocks are averaged, as a key frame has more


@dataclass(frozen=True)
class Pictures:
    """`damage.detail`, `blocks` and `tones` say what each means."""

    lines: int
    blur: Series
    slope: Series
    noise: Series
    blockiness: Series
    contrast: Series
    harshness: Series
    garishness: Series


@dataclass(frozen=True)
class Motion:
    rate: float  # frames a second
    blank: Series
    still: Series  # 0 where the row asks for that stillness
    flicker: Series
    burnout: Series
    relighting: Series  # the size of the step of brightness into each frame


def clip_faults(
    pictures: Pictures, moves: Motion, disorder: Series, asked: Set[Effect]
) -> list[Fault]:
    """A blank frame has lost all, so nothing else is said of it."""
    others = [*picture_faults(pictures, asked), order_fault(disorder, moves.rate, asked)]
    shown = [replace(fault, loss=fault.loss * (1 - moves.blank)) for fault in others]
    return [*motion_faults(moves, asked), *shown]


def picture_faults(seen: Pictures, asked: Set[Effect]) -> list[Fault]:
    fineness = max(1, MEASURED_LINES / seen.lines)
    # Drawings have pure colours and black outlines by design.
    strictness = 0.5 if Effect.ANIMATION in asked else 1
    harsh = loss(seen.harshness * strictness, HARSHNESS)
    garish = loss(seen.garishness * strictness, GARISHNESS)
    sharpening = seen.slope - SMALL_SLOPE * np.log2(fineness)
    blur = seen.blur * np.sqrt(fineness)
    blocky = loss(_averaged(seen.blockiness, BLOCK_FRAMES), BLOCKINESS)
    noise = seen.noise - min(NOISE) * (fineness - 1)
    small = loss(np.full(len(harsh), seen.lines), LINES)
    return [
        Fault("blurred", "the picture is blurred", loss(blur, BLUR)),
        Fault("tiny_picture", f"the picture has only {seen.lines} lines", small),
        Fault("oversharpened", "the picture is oversharpened", loss(sharpening, SHARPENING)),
        Fault("noisy", "the picture is noisy", loss(noise, NOISE)),
        Fault("blocky", "compression has left blocks", blocky),
        Fault("harsh", "contrast or colour is overdone", np.maximum(harsh, garish)),
        Fault("washed_out", "the picture has little contrast", loss(seen.contrast, CONTRAST)),
    ]


def motion_faults(seen: Motion, asked: Set[Effect], flicker: Scale = FLICKER) -> list[Fault]:
    """Blank, still, flickering and burnt, in that order. No frame has two of the first three."""
    still = (1 - seen.blank) * seen.still
    shown = 1 - seen.blank - still
    is_asked = Effect.FLICKER in asked
    flickers = shown * loss(seen.flicker, ASKED_FLICKER if is_asked else flicker)
    flashes = not is_asked and (shown * (seen.flicker > PLAIN_FLICKER)).sum() / seen.rate
    is_plain = bool(flashes >= FLASH_SECONDS)
    burnt = loss(seen.burnout, ASKED_BURNOUT if is_asked else BURNOUT)
    return [
        Fault("black_frames", "the picture is black or blank", seen.blank),
        Fault("frozen_frames", "nothing in the picture moves by itself", still),
        Fault("flicker", "the picture flickers", flickers, is_plain, signs=seen.relighting),
        Fault("burnt_out", "the picture burns out to white", burnt),
    ]


def health_faults(seen: Motion, asked: Set[Effect]) -> dict[str, Fault]:
    """By the name of the column that has each one's mean."""
    columns = "black_share", "frozen_share", "flicker_share", "burnt_share"
    return dict(zip(columns, motion_faults(seen, asked, HEALTH_FLICKER), strict=True))


def order_fault(disorder: Series, rate: float, asked: Set[Effect]) -> Fault:
    scale = REPEATING_DISORDER if asked & {Effect.FLICKER, Effect.ANIMATION} else DISORDER
    lost = loss(_averaged(disorder, ORDER_SECONDS * rate), scale)
    return Fault("disordered", "the frames are out of order", lost, signs=disorder)


def loss(measure: Series, scale: Scale) -> Series:
    return np.interp(measure, list(scale), list(scale.values()))


def _averaged(series: Series, frames: float) -> Series:
    reach = int(frames / 2)
    window = np.full(2 * reach + 1, 1 / (2 * reach + 1))
    return np.convolve(np.pad(series, reach, "symmetric"), window, "valid")
