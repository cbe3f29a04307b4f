"""Shows HDR and wide-gamut video as an ordinary BT.709 screen would.

FFmpeg's own mapping either clips every highlight or dims white to level 156, and takes seconds to
set up for each clip.
"""

from functools import cache

import av
import numpy as np
from numpy.typing import NDArray

# Transfers and primaries, as ITU-T H.273 numbers them.
PQ, HLG = 16, 18
BT709, BT2020, DISPLAY_P3 = 1, 9, 12

WHITE_NITS = 203  # HDR's paper white (ITU-R BT.2408), which is 1 in linear light here
HLG_PEAK_NITS, HLG_GAMMA = 1000, 1.2  # of the reference screen (ITU-R BT.2100)
GAMMA = 2.4  # of an ordinary screen (ITU-R BT.1886)
KNEE = 0.6  # light up to this is kept, and all above it is eased into what is left

_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_BT709 = {
    BT709: np.eye(3),
    BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}

Light = NDArray[np.float32]


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (PQ, HLG)


def needs_mapping(frame: av.VideoFrame) -> bool:
    return is_hdr(frame) or frame.color_primaries in (BT2020, DISPLAY_P3)


def mapped(frame: av.VideoFrame) -> NDArray[np.uint8]:
    """`frame` is rgb48le. The curve is fixed, so that no frame's look depends on another's."""
    light = _light_of_levels(frame.color_trc)[np.asarray(frame.to_ndarray(), np.uint16)]
    if frame.color_trc == HLG:
        gain = (light @ _LUMINANCE) ** (HLG_GAMMA - 1) * (HLG_PEAK_NITS / WHITE_NITS)
        light *= gain[..., None]
    matrix = np.array(_TO_BT709.get(frame.color_primaries, _TO_BT709[BT2020]), np.float32)
    light = np.maximum(light @ matrix.T, 0)
    if is_hdr(frame):
        light *= _dimming(light)[..., None]
    return np.asarray((np.minimum(light, 1) ** (1 / GAMMA) * 255).round(), np.uint8)


def _dimming(light: Light) -> Light:
    """One factor for a pixel's three channels, so that a highlight keeps its hue."""
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], KNEE))
    over, room = peak - KNEE, 1 - KNEE
    return np.asarray((KNEE + room * over / (room + over)) / peak, np.float32)


@cache
def _light_of_levels(transfer: int) -> Light:
    """For each 16-bit level, by the formulas of BT.2100. HLG's is the light of the scene."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        share = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = share ** (1 / 0.1593017578125) * 10_000 / WHITE_NITS
    elif transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    else:
        light = signal**GAMMA
    return np.asarray(light, np.float32)
