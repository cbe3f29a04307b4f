"""The S3FD face detector. Attribute names and indices are those of the published checkpoint."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from metric_tools.contract import Code, Unscored
from metric_tools.models.checkpoints import load_state_dict
from metric_tools.models.device import INFERENCE
from metric_tools.syncnet.tracks import Boxes

SCALE = 0.25
MEAN_RGB = (123, 117, 104)
MIN_INPUT_SIDE = 28  # pixels; below this, nothing is left after the fifth pool
STRIDES = (4, 8, 16, 32, 64, 128)
ANCHOR_STRIDES = 4  # an anchor's side
CENTRE_VARIANCE, SIZE_VARIANCE = 0.1, 0.2
MIN_CONFIDENCE = 0.9
SUPPRESSION = ((5000, 0.3), (750, 0.1))  # each round's (best boxes that enter, IoU)
# Input pixels in one batch; each takes about 0.8 kB while the first layers run.
BATCH_PIXELS = {"cpu": 125_000, "cuda": 1_000_000}


class L2Norm(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(channels))

    def forward(self, x: Tensor) -> Tensor:
        return self.weight[:, None, None] * (x / (x.square().sum(1, keepdim=True).sqrt() + 1e-10))


def _vgg_group(inputs: int, width: int, depth: int) -> Iterator[nn.Module]:
    for n in range(depth):
        yield nn.Conv2d(width if n else inputs, width, 3, padding=1)
        yield nn.ReLU(inplace=True)


class S3FD(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.vgg = nn.Sequential(
            *_vgg_group(3, 64, 2),
            nn.MaxPool2d(2),
            *_vgg_group(64, 128, 2),
            nn.MaxPool2d(2),
            *_vgg_group(128, 256, 3),
            nn.MaxPool2d(2, ceil_mode=True),
            *_vgg_group(256, 512, 3),
            nn.MaxPool2d(2),
            *_vgg_group(512, 512, 3),
            nn.MaxPool2d(2),
            nn.Conv2d(512, 1024, 3, padding=6, dilation=6),
            nn.ReLU(inplace=True),
            nn.Conv2d(1024, 1024, 1),
            nn.ReLU(inplace=True),
        )
        self.L2Norm3_3, self.L2Norm4_3, self.L2Norm5_3 = L2Norm(256), L2Norm(512), L2Norm(512)
        self.extras = nn.ModuleList(
            [
                nn.Conv2d(1024, 256, 1),
                nn.Conv2d(256, 512, 3, stride=2, padding=1),
                nn.Conv2d(512, 128, 1),
                nn.Conv2d(128, 256, 3, stride=2, padding=1),
            ]
        )
        widths = (256, 512, 512, 1024, 512, 256)
        self.loc = nn.ModuleList(nn.Conv2d(width, 4, 3, padding=1) for width in widths)
        # The finest tap has three background channels.
        self.conf = nn.ModuleList(
            nn.Conv2d(width, 2 if n else 4, 3, padding=1) for n, width in enumerate(widths)
        )

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """For each image and anchor: a box, as shares of the image, and its face probability."""
        boxes, probabilities = [], []
        heads = zip(self._taps(images), self.loc, self.conf, STRIDES, strict=True)
        for tap, loc, conf, stride in heads:
            boxes.append(_corners(loc(tap), stride))
            logits = conf(tap)
            probabilities.append((logits[:, -1] - logits[:, :-1].amax(1)).sigmoid().flatten(1))
        height, width = images.shape[2:]
        size = images.new_tensor([width, height, width, height])
        return torch.cat(boxes, 1) / size, torch.cat(probabilities, 1)

    def _taps(self, x: Tensor) -> Iterator[Tensor]:
        norms = {15: self.L2Norm3_3, 22: self.L2Norm4_3, 29: self.L2Norm5_3}
        for n, layer in enumerate(self.vgg):
            x = layer(x)
            if n in norms:
                yield norms[n](x)
        yield x
        for n, layer in enumerate(self.extras):
            x = layer(x).relu()
            if n % 2:
                yield x


def _corners(loc: Tensor, stride: int) -> Tensor:
    """SSD's decoding, to (image, anchor, corner) in input pixels."""
    rows, columns = (torch.arange(n, device=loc.device) for n in loc.shape[2:])
    cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
    side = ANCHOR_STRIDES * stride
    centres = (cells + 0.5) * stride + CENTRE_VARIANCE * side * loc[:, :2]
    halves = side / 2 * (SIZE_VARIANCE * loc[:, 2:]).exp()
    return torch.cat([centres - halves, centres + halves], 1).flatten(2).transpose(1, 2)


def shrink(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Without antialiasing, and rounded to 8 bits: S3FD's boxes move with any other resize."""
    height, width = frame.shape[:2]
    if round(min(height, width) * SCALE) < MIN_INPUT_SIDE:
        reason = f"frames of {width}x{height} are too small for the face detector"
        raise Unscored(Code.NOT_APPLICABLE, reason)
    return cv2.resize(frame, None, fx=SCALE, fy=SCALE, interpolation=cv2.INTER_LINEAR)


def suppress(boxes: NDArray[np.float32], confidences: NDArray[np.float32]) -> NDArray[np.intp]:
    """The indices of the faces, best first.

    Upstream's first round also takes boxes of low confidence. They cannot suppress better ones,
    so leaving them out changes nothing.
    """
    kept = np.flatnonzero(confidences > MIN_CONFIDENCE)
    for best, overlap in SUPPRESSION:
        rectangles = np.hstack([boxes[kept, :2], boxes[kept, 2:] - boxes[kept, :2]])
        chosen = cv2.dnn.NMSBoxes(rectangles, confidences[kept], 0, overlap, top_k=best)
        kept = kept[list(chosen)]
    return kept


class FaceDetector:
    def __init__(self, checkpoint: Path, device: torch.device) -> None:
        with torch.device("meta"):
            network = S3FD()
        network.load_state_dict(load_state_dict(checkpoint), assign=True)
        self.network = network.eval().to(device, memory_format=torch.channels_last)
        self._device = device

    def __call__(self, frames: Iterable[NDArray[np.uint8]]) -> Iterator[Boxes]:
        """The faces in each RGB frame, best first and unclipped. Frames are all of one size."""
        remaining = iter(frames)
        for first in remaining:
            height, width = first.shape[:2]
            batch = [shrink(first)]
            room = BATCH_PIXELS[self._device.type] // batch[0][..., 0].size
            batch += map(shrink, islice(remaining, max(0, room - 1)))
            for boxes, confidences in zip(*self.anchors(np.stack(batch)), strict=True):
                yield boxes[suppress(boxes, confidences)] * [width, height, width, height]

    def anchors(self, batch: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The network's output for shrunk frames."""
        with INFERENCE, torch.inference_mode():
            images = torch.from_numpy(batch).to(self._device).float()
            images -= images.new_tensor(MEAN_RGB)
            boxes, confidences = self.network(images.permute(0, 3, 1, 2))
            if confidences.isnan().any():  # or it would read as a clip without faces
                raise Unscored(Code.TOOL_FAILED, "S3FD gave values that are not numbers")
            return boxes.cpu().numpy(), confidences.cpu().numpy()
