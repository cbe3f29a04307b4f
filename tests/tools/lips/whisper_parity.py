"""Runs in the whisper tool's environment, which has Transformers, on a recording."""

import json
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

import metric_tools
from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.models.weights import model_folder

# A worker sees only its own tool's files.
metric_tools.__path__.append(str(Path(__file__).parents[3] / "metric_tools"))
hearing = import_module("metric_tools.lips.hearing")

folder = model_folder("whisper", "openai/whisper-base")
sound = np.resize(read_sound(sys.argv[1], generated=False), 30 * SAMPLE_RATE)
extractor = WhisperFeatureExtractor.from_pretrained(folder)
bands = extractor(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
encoder = WhisperModel.from_pretrained(folder).encoder.eval()
with torch.inference_mode():
    layers = encoder(bands, output_hidden_states=True).hidden_states
    theirs = (layers[hearing.LAYERS][0] - encoder.embed_positions.weight).numpy()

hearing.PIECE = len(theirs)  # the library takes nothing but 30 s
ours = hearing.SpeechEncoder(folder).states(hearing.log_mel(sound))
print(json.dumps(float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))))
