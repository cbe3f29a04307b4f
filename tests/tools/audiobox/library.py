"""Runs in the tool's environment: the library's own predictor on each clip that is named."""

import contextlib
import json
import sys

import torch
from audiobox_aesthetics.infer import initialize_predictor

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.models.weights import model_folder

# The library asks for its repository by name, which from here is a folder of the model cache.
with contextlib.chdir(model_folder("audiobox", "facebook/audiobox-aesthetics").parents[1]):
    predictor = initialize_predictor()
tracks = [torch.from_numpy(read_sound(path))[None] for path in sys.argv[1:]]
rows = [predictor.forward([{"path": track, "sample_rate": SAMPLE_RATE}])[0] for track in tracks]
print(json.dumps(rows))
