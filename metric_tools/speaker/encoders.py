"""The speaker encoders: SpeechBrain's ECAPA-TDNN, and the GE2E of Resemblyzer's wheel.

Resemblyzer's code needs libraries that are no longer kept up, so it is never imported.
"""

import math
from importlib.metadata import distribution
from pathlib import Path

import torch
from torch.nn.functional import normalize, pad
from torchaudio.transforms import MelSpectrogram

from metric_tools.media import SAMPLE_RATE
from metric_tools.models.checkpoints import load_state_dict

MEL_BANDS, WIDTH, LAYERS = 40, 256, 3
FRAME_SIZE, FRAME_STRIDE = 400, 160  # samples
EXCERPT_SIZE, EXCERPT_STRIDE = 160, 77  # frames: 1.6 s, 1.3 times a second
MIN_LAST_EXCERPT = 0.75  # the share of it that must be speech, not padding
MIN_RMS = 10 ** (-30 / 20)  # quieter speech is raised to -30 dBFS

ECAPA_BANDS = 80


class GE2E(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(MEL_BANDS, WIDTH, LAYERS, batch_first=True)
        self.linear = torch.nn.Linear(WIDTH, WIDTH)
        path = distribution("Resemblyzer").locate_file("resemblyzer/pretrained.pt")
        state = torch.load(str(path), map_location="cpu", weights_only=True)["model_state"]
        self.load_state_dict({key: state[key] for key in self.state_dict()})
        self.spectrogram = MelSpectrogram(
            SAMPLE_RATE,
            n_fft=FRAME_SIZE,
            hop_length=FRAME_STRIDE,
            n_mels=MEL_BANDS,
            pad_mode="constant",
            norm="slaney",
            mel_scale="slaney",
        )

    def forward(self, speech: torch.Tensor) -> torch.Tensor:
        speech = speech * (MIN_RMS / speech.square().mean().sqrt()).clamp(min=1)
        if len(speech) < EXCERPT_SIZE * FRAME_STRIDE:
            # Padded with silence, as Resemblyzer does it, a short word is half forgotten.
            speech = speech.repeat(math.ceil(EXCERPT_SIZE * FRAME_STRIDE / len(speech)))
            speech = speech[: EXCERPT_SIZE * FRAME_STRIDE]
        frames = self.spectrogram(pad(speech, (0, EXCERPT_SIZE * FRAME_STRIDE))).T
        spare = len(speech) / FRAME_STRIDE - MIN_LAST_EXCERPT * EXCERPT_SIZE
        starts = range(0, max(math.floor(spare), 0) + 1, EXCERPT_STRIDE)
        _, (states, _) = self.lstm(torch.stack([frames[s : s + EXCERPT_SIZE] for s in starts]))
        return normalize(self.linear(states[-1]).relu()).mean(0)


class Ecapa(torch.nn.Module):
    """Built here, not from the repository's hyperparams.yaml, since loading that file runs code."""

    def __init__(self, folder: Path) -> None:
        # Only here, since SpeechBrain takes seconds to import.
        from speechbrain.lobes.features import Fbank
        from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
        from speechbrain.processing.features import InputNormalization

        super().__init__()
        self.features = Fbank(n_mels=ECAPA_BANDS)
        self.centre = InputNormalization(norm_type="sentence", std_norm=False)
        self.network = ECAPA_TDNN(ECAPA_BANDS, channels=[1024, 1024, 1024, 1024, 3072])
        self.network.load_state_dict(load_state_dict(folder / "embedding_model.ckpt"))

    def forward(self, speech: torch.Tensor) -> torch.Tensor:
        whole = torch.ones(1, device=speech.device)  # SpeechBrain's lengths are relative
        return self.network(self.centre(self.features(speech[None]), whole), whole)[0, 0]
