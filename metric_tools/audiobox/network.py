"""The library's network, run on one window at a time and not on that window's padding.

`prepare` first takes out of a track what sways the network, though it makes the sound no better.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from audiobox_aesthetics.model.aes import AesMultiOutput
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch.nn.functional import pad

from metric_tools.media import SAMPLE_RATE
from metric_tools.media.loudness import STEP, levelled, levels, loudness, spectra

WINDOW = 10 * SAMPLE_RATE
# In samples: a frame of WavLM's, and a step of its first convolution.
FRAME_SIZE, FRAME_STRIDE = 400, 320
STEP_SIZE, STEP_STRIDE = 10, 5

SILENT_BELOW_DB, LULL_BELOW_DB = 50, 15  # under the track's own loudness
LULL_MARGIN = 10  # steps, 0.32 s, that are kept on each side of a louder sound
STEADY = 2  # power under this multiple of its frequency's median is taken for a hum's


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
    """The first block normalises over time, so it alone is affected by the library's padding."""

    def __init__(self, block: torch.nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        length = samples.shape[-1]
        steps = (length - STEP_SIZE) // STEP_STRIDE + 1
        return self.block(pad(samples, (0, WINDOW - length)))[..., :steps]


@dataclass(frozen=True)
class Prepared:
    """Both sounds are at the usual loudness and in one polarity."""

    heard: NDArray[np.float32]  # the track less its silences
    foreground: NDArray[np.float32]  # less its lulls too
    silent_length: float  # in samples; a lull counts in part, the more the deeper it is
    loudness_db: float  # of the track as it came, less any steady hum


def prepare(track: NDArray[np.float32]) -> Prepared:
    """The network takes silence, a lull, a low volume and a pure tone for a clean recording."""
    powers = spectra(track)
    below = min(loudness(powers), levels(powers).max()) - levels(powers)
    heard = below <= SILENT_BELOW_DB
    loud = np.pad(below <= LULL_BELOW_DB, LULL_MARGIN)
    foreground = heard & sliding_window_view(loud, 2 * LULL_MARGIN + 1).any(axis=1)
    changing = np.where(powers > STEADY * np.median(powers[heard], axis=0), powers, 0)
    depth = np.interp(below, [LULL_BELOW_DB, SILENT_BELOW_DB], [0, 1]) * ~foreground
    silent_length = float(np.repeat(depth, STEP)[: len(track)].sum())
    sounds = _steps_of(track, heard), _steps_of(track, foreground)
    return Prepared(*sounds, silent_length, loudness(changing))


def _steps_of(track: NDArray[np.float32], chosen: NDArray[np.bool_]) -> NDArray[np.float32]:
    samples = levelled(track[np.repeat(chosen, STEP)[: len(track)]])
    return samples if np.mean(samples**3) >= 0 else -samples
