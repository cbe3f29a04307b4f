"""The network's view of a video: each frame becomes a mosaic of 7x7 unscaled patches."""

from collections.abc import Callable
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn import functional

from metric_tools.damage.screen import on_screen, picture_box
from metric_tools.dover.rule import CLIP_FRAMES, CLIPS, protocol_frames, unbroken_frames
from metric_tools.media import Video
from metric_tools.media.container import bad_media

Mosaics = NDArray[np.uint8]  # (clip, time, row, column, RGB)

BAR_FRAMES = 16  # must all have a bar
CELLS = 7  # on a side
PATCH = 32  # pixels on a side
SIDE = CELLS * PATCH
PIXEL_MEAN = (123.675, 116.28, 103.53)
PIXEL_DEVIATION = (58.395, 57.12, 57.375)


def protocol_mosaics(video: Video, seed: int) -> Mosaics:
    """As upstream cuts them: from the whole frame at its own size, wrapping round at the end."""
    return _read(video, seed, protocol_frames, lambda frame: frame)


def shown_mosaics(video: Video, seed: int) -> Mosaics:
    """Without bars or a false cut, and on one screen, where a reduced copy shows what it lost."""
    frames = video.frames(video.even_indices(BAR_FRAMES))
    box = picture_box(np.asarray(Image.fromarray(frame).convert("L")) for frame in frames)
    return _read(video, seed, unbroken_frames, lambda frame: on_screen(frame[box]))


def _read(
    video: Video,
    seed: int,
    choose: Callable[[int, int], list[list[int]]],
    show: Callable[[NDArray[np.uint8]], NDArray[np.uint8]],
) -> Mosaics:
    """Only the patches are kept, never the frames."""
    seed %= 2**32  # all that either generator uses
    wanted = np.array(choose(video.frame_count, seed))
    indices = np.unique(wanted).tolist()
    mosaics = np.empty((CLIPS, CLIP_FRAMES, SIDE, SIDE, 3), np.uint8)
    for index, frame in zip(indices, map(show, video.frames(indices)), strict=True):
        height, width = frame.shape[:2]
        if min(height, width) < PATCH:
            raise bad_media(video.path, f"its frames are under {PATCH} pixels on a side")
        # As upstream does, the patches are placed by the size before any enlargement.
        corners, picture = _patch_corners(height, width, seed), _enlarged(frame)
        for clip, time in np.argwhere(wanted == index):
            cells = mosaics[clip, time].reshape(CELLS, PATCH, CELLS, PATCH, 3)
            for row, column in product(range(CELLS), repeat=2):
                top, left = corners[row, column, clip]
                cells[row, :, column] = picture[top : top + PATCH, left : left + PATCH]
    return mosaics


def normalised(mosaics: Mosaics, device: torch.device) -> torch.Tensor:
    """The network's input: (clip, RGB, time, row, column)."""
    pixels = torch.from_numpy(mosaics).to(device).float()
    pixels.sub_(pixels.new_tensor(PIXEL_MEAN)).div_(pixels.new_tensor(PIXEL_DEVIATION))
    return pixels.permute(0, 4, 1, 2, 3)


def _patch_corners(height: int, width: int, seed: int) -> NDArray[np.int64]:
    """(cell row, cell column, clip, top and left), drawn in upstream's order."""
    generator = torch.Generator().manual_seed(seed)

    def along(length: int, cells: NDArray[np.int64]) -> NDArray[np.int64]:
        pitch = length // CELLS
        starts = np.minimum(cells * pitch, length - PATCH)
        if pitch <= PATCH:
            return starts
        return starts + torch.randint(pitch - PATCH, cells.shape, generator=generator).numpy()

    rows, columns, _ = np.indices((CELLS, CELLS, CLIPS))
    return np.stack([along(height, rows), along(width, columns)], axis=-1)


def _enlarged(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A frame smaller than the mosaic is enlarged, and truncated back to 8 bits."""
    ratio = min(frame.shape[:2]) / SIDE
    if ratio >= 1:
        return frame
    # One plane at a time: given three, torch rounds differently when it has a single thread.
    planes = torch.tensor(frame).permute(2, 0, 1).contiguous()[:, None] / 255
    planes = functional.interpolate(planes, scale_factor=1 / ratio, mode="bilinear")
    return (planes[:, 0] * 255).byte().permute(1, 2, 0).numpy()
