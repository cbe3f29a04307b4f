"""Runs in the tool's environment: SpeechBrain's own encoder, from a file of hyperparameters.

Writes a random checkpoint into the folder that is named first. Given two sounds as well, it prints
the cosine between their speech.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from hyperpyyaml import load_hyperpyyaml
from speechbrain.inference.classifiers import EncoderClassifier

from metric_tools.media import read_sound
from metric_tools.models.speech import SpeechDetector

HYPERPARAMETERS = """
compute_features: !new:speechbrain.lobes.features.Fbank
    n_mels: 80
mean_var_norm: !new:speechbrain.processing.features.InputNormalization
    norm_type: sentence
    std_norm: False
embedding_model: !new:speechbrain.lobes.models.ECAPA_TDNN.ECAPA_TDNN
    input_size: 80
    channels: [1024, 1024, 1024, 1024, 3072]
    kernel_sizes: [5, 3, 3, 3, 1]
    dilations: [1, 2, 3, 4, 1]
    attention_channels: 128
    lin_neurons: 192
"""


def speech_of(path):
    samples = read_sound(path, generated=False)
    return torch.from_numpy(np.concatenate([s.of(samples) for s in SpeechDetector().find(samples)]))


folder, *sounds = sys.argv[1:]
torch.manual_seed(0)
modules = load_hyperpyyaml(HYPERPARAMETERS)
with torch.no_grad():  # gives the batch norms statistics other than their initial ones
    modules["embedding_model"](10 * torch.randn(4, 20, 80))
torch.save(modules["embedding_model"].state_dict(), Path(folder, "embedding_model.ckpt"))

encoder = EncoderClassifier(modules=modules, hparams={}, run_opts={"device": "cpu"})
embeddings = [encoder.encode_batch(speech_of(sound))[0] for sound in sounds]
print(json.dumps(torch.cosine_similarity(*embeddings).item() if sounds else None))
