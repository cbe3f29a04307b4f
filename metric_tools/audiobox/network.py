"""The library's network, run on one window at a time and not on that window's padding."""

import json
import math
from pathlib import Path

import numpy as np
import torch
from audiobox_aesthetics.model.aes import AesMultiOutput
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch.nn.functional import pad

from metric_tools.media import SAMPLE_RATE

WINDOW = 10 * SAMPLE_RATE
# In samples: a frame of WavLM's, and a step of its first convolution.
FRAME_SIZE, FRAME_STRIDE = 400, 320
STEP_SIZE, STEP_STRIDE = 10, 5


class Aesthetics:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        network = AesMultiOutput(**json.loads((folder / "config.json").read_text(encoding="utf-8")))
        network.load_state_dict(load_file(folder / "model.safetensors"), assign=True)
        blocks = network.wavlm_model.feature_extractor.conv_layers
        blocks[0] = _OverWholeWindow(blocks[0])
        self._network = network.to(device).eval()

    @torch.inference_mode()
    def rate(self, window: NDArray[np.float32]) -> dict[str, float]:
        """The four ratings of at most WINDOW samples."""
        # The library masks all but the frames that start within the sound; make just those.
        frames = math.ceil(len(window) / FRAME_STRIDE)
        length = min(WINDOW, (frames - 1) * FRAME_STRIDE + FRAME_SIZE)
        samples = pad(torch.from_numpy(window), (0, length - len(window))).to(self.device)
        scales = self._network.target_transform
        return {
            axis: value.item() * scales[axis]["std"] + scales[axis]["mean"]
            for axis, value in self._network({"wav": samples[None, None]}).items()
        }


class _OverWholeWindow(torch.nn.Module):
    """The first block normalises over time, so it alone is affected by the library's padding.

    Its convolution has no bias, and gives zeros there, which need only be counted.
    """

    def __init__(self, block: torch.nn.Sequential) -> None:
        super().__init__()
        self.convolution, _, self.norm, self.activation = block

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        length = samples.shape[-1]
        made = self.convolution(pad(samples, (0, min(STEP_SIZE, WINDOW - length))))
        mean = made.sum(-1, keepdim=True) / _steps(WINDOW)
        variance = made.square().sum(-1, keepdim=True) / _steps(WINDOW) - mean.square()
        scale = self.norm.weight[:, None] * torch.rsqrt(variance + self.norm.eps)
        shift = self.norm.bias[:, None] - mean * scale
        return self.activation(torch.addcmul(shift, made[..., : _steps(length)], scale))


def _steps(samples: int) -> int:
    return (samples - STEP_SIZE) // STEP_STRIDE + 1
