"""SyncNet (Chung and Zisserman, 2016). Names and indices are those of the published checkpoint."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from metric_tools.contract import Code, Unscored
from metric_tools.models.checkpoints import load_state_dict
from metric_tools.models.device import INFERENCE
from metric_tools.syncnet.mfcc import HOP, mfcc
from metric_tools.syncnet.tracks import SAMPLES_PER_FRAME

STEP_FRAMES = 5  # what one embedding sees
COLUMNS_PER_FRAME = SAMPLES_PER_FRAME // HOP
BATCH_STEPS = {"cpu": 4, "cuda": 64}  # each takes about 15 MB


def _sound_layer(
    inputs: int, width: int, kernel: tuple[int, int] = (3, 3), padding: int = 1
) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, width, kernel, padding=padding)
    return [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]


def _lip_layer(
    inputs: int, width: int, kernel: int = 3, stride: int = 1, padding: int = 1, frames: int = 1
) -> list[nn.Module]:
    convolution = nn.Conv3d(
        inputs, width, (frames, kernel, kernel), (1, stride, stride), (0, padding, padding)
    )
    return [convolution, nn.BatchNorm3d(width), nn.ReLU(inplace=True)]


def _lip_pool(padding: int = 0) -> nn.Module:
    return nn.MaxPool3d((1, 3, 3), (1, 2, 2), (0, padding, padding))


def _head() -> nn.Module:
    return nn.Sequential(nn.Linear(512, 512), nn.BatchNorm1d(512), nn.ReLU(), nn.Linear(512, 1024))


class SyncNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.netcnnaud = nn.Sequential(
            *_sound_layer(1, 64),
            nn.Identity(),  # keeps the checkpoint's numbering
            *_sound_layer(64, 192),
            nn.MaxPool2d(3, (1, 2)),
            *_sound_layer(192, 384),
            *_sound_layer(384, 256),
            *_sound_layer(256, 256),
            nn.MaxPool2d(3, 2),
            *_sound_layer(256, 512, (5, 4), padding=0),
        )
        self.netcnnlip = nn.Sequential(
            *_lip_layer(3, 96, 7, stride=2, padding=0, frames=STEP_FRAMES),
            _lip_pool(),
            *_lip_layer(96, 256, 5, stride=2),
            _lip_pool(padding=1),
            *_lip_layer(256, 256),
            *_lip_layer(256, 256),
            *_lip_layer(256, 256),
            _lip_pool(),
            *_lip_layer(256, 512, 6, padding=0),
        )
        self.netfcaud, self.netfclip = _head(), _head()

    def sound(self, columns: Tensor) -> Tensor:
        """Embeds (step, 1, 13, 20) MFCCs."""
        return self.netfcaud(self.netcnnaud(columns).flatten(1))

    def lips(self, crops: Tensor) -> Tensor:
        """Embeds (step, 3, 5, 224, 224) pixels: BGR, 0-255."""
        return self.netfclip(self.netcnnlip(crops).flatten(1))


class Embedder:
    """Gives one embedding a step. As upstream has it, n frames make n - 5 steps, not n - 4."""

    def __init__(self, checkpoint: Path, device: torch.device) -> None:
        self.network = SyncNet()
        self.network.load_state_dict(load_state_dict(checkpoint))
        self.network.eval().to(device)
        self.network.netcnnlip.to(memory_format=torch.channels_last_3d)
        self._device = device

    def lips(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        """From RGB crops of shape (frame, 224, 224, 3)."""
        with INFERENCE, torch.inference_mode():
            bgr = torch.from_numpy(crops).to(self._device).flip(-1)
            steps = bgr.unfold(0, STEP_FRAMES, 1)[:-1].permute(0, 3, 4, 1, 2)
            embeddings = [
                self.network.lips(batch.to(torch.float32, memory_format=torch.channels_last_3d))
                for batch in steps.split(BATCH_STEPS[self._device.type])
            ]
            return _finite(torch.cat(embeddings))

    def sound(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        count = len(samples) // SAMPLES_PER_FRAME - STEP_FRAMES
        columns = torch.from_numpy(mfcc(samples))
        steps = columns.unfold(1, STEP_FRAMES * COLUMNS_PER_FRAME, COLUMNS_PER_FRAME)[:, :count]
        with INFERENCE, torch.inference_mode():
            return _finite(self.network.sound(steps.transpose(0, 1)[:, None].to(self._device)))


def _finite(embeddings: Tensor) -> NDArray[np.float32]:
    if not embeddings.isfinite().all():
        raise Unscored(Code.TOOL_FAILED, "SyncNet gave values that are not numbers")
    return embeddings.cpu().numpy()
