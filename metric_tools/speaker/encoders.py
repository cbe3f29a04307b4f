"""The speaker encoders: SpeechBrain's ECAPA-TDNN, and the GE2E of Resemblyzer's wheel.

Resemblyzer's code needs libraries that are no longer kept up, so it is never imported.
"""

import math
from importlib.metadata import distribution
from pathlib import Path

import torch
from torch.nn.functional import avg_pool1d, normalize
from torchaudio.transforms import MelSpectrogram

from metric_tools.media import SAMPLE_RATE
from metric_tools.models.checkpoints import load_state_dict
from metric_tools.speaker import channel, rule

MEL_BANDS, WIDTH, LAYERS = 40, 256, 3
FRAME_SIZE, FRAME_STRIDE = 400, 160  # samples
EXCERPT_SIZE, EXCERPT_STRIDE, LEAST_EXCERPTS = 160, 120, 3  # frames; the last is for each pace
PACES = (0.7, 1.0, 1.4)  # speech is heard at each, so that its own pace hardly counts
# Each band's floor is its power between sounds. Noise varies, so more than that is removed.
SMOOTH_FRAMES, FLOOR_QUANTILE, FLOORS_REMOVED = 5, 0.1, 2
USUAL_POWER, TINY = 1.5, 1e-12  # of a frame; the network is swayed by the level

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

    def forward(self, speech: torch.Tensor) -> tuple[torch.Tensor, float]:
        """The voice's embedding, and by how much its cosine with another is in doubt."""
        frames, noise = self.frames(speech)
        count = max(LEAST_EXCERPTS, math.ceil(len(frames) / EXCERPT_STRIDE)) * len(PACES)
        excerpts = [
            excerpt(frames, n * len(frames) / count, PACES[n % len(PACES)]) for n in range(count)
        ]
        embedding = self.embed(torch.stack(excerpts)).mean(0)
        return channel.voice_of(embedding), rule.doubt(noise, channel.damage_of(embedding))

    def frames(self, speech: torch.Tensor) -> tuple[torch.Tensor, float]:
        """(frames, bands), less their steady noise; and that noise's share of the power."""
        powers = self.spectrogram(speech)
        smooth = avg_pool1d(powers, min(SMOOTH_FRAMES, powers.shape[1]), 1)
        floor = smooth.quantile(FLOOR_QUANTILE, dim=1, keepdim=True)
        clean = (powers - FLOORS_REMOVED * floor).clamp(min=0)
        usual = clean * (USUAL_POWER / clean.sum(0).mean().clamp(min=TINY))
        return usual.T, float(floor.sum() / powers.sum(0).mean().clamp(min=TINY))

    def embed(self, excerpts: torch.Tensor) -> torch.Tensor:
        """The network itself, on (excerpts, frames, bands)."""
        _, (states, _) = self.lstm(excerpts)
        return normalize(self.linear(states[-1]).relu())


def excerpt(frames: torch.Tensor, start: float, pace: float) -> torch.Tensor:
    """It goes round to the start: padded with silence, a short word is half forgotten."""
    places = (start + pace * torch.arange(EXCERPT_SIZE, dtype=torch.float64)).long()
    return frames[places % len(frames)]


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

    def forward(self, speech: torch.Tensor) -> tuple[torch.Tensor, float]:
        whole = torch.ones(1, device=speech.device)  # SpeechBrain's lengths are relative
        return self.network(self.centre(self.features(speech[None]), whole), whole)[0, 0], 0.0
