"""SpeechBrain's ECAPA-TDNN speaker encoder."""

from pathlib import Path

import torch
from speechbrain.lobes.features import Fbank
from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
from speechbrain.processing.features import InputNormalization

from metric_tools.models.checkpoints import load_state_dict

MEL_BANDS = 80


class Ecapa(torch.nn.Module):
    """Built here, not from the repository's hyperparams.yaml, since loading that file runs code."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.features = Fbank(n_mels=MEL_BANDS)
        self.centre = InputNormalization(norm_type="sentence", std_norm=False)
        self.network = ECAPA_TDNN(MEL_BANDS, channels=[1024, 1024, 1024, 1024, 3072])
        self.network.load_state_dict(load_state_dict(folder / "embedding_model.ckpt"))

    def forward(self, speech: torch.Tensor) -> torch.Tensor:
        whole = torch.ones(1, device=speech.device)  # SpeechBrain's lengths are relative
        return self.network(self.centre(self.features(speech[None]), whole), whole)[0, 0]
