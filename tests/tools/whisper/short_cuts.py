"""Runs in the tool's environment: a sound by our encoder and drafts, and by the library's encoder.

The arguments are the sound and its words.
"""

import json
import sys

import torch
from transformers import DynamicCache, WhisperModel, WhisperProcessor

from metric_tools.media import SAMPLE_RATE, read_sound
from metric_tools.models.weights import model_folder
from metric_tools.whisper.encoder import states_of
from metric_tools.whisper.network import Encoded, Network

torch.set_grad_enabled(False)
folder = model_folder("whisper", "openai/whisper-base")
sound, line = read_sound(sys.argv[1], generated=False), f" {sys.argv[2]}"
network, encoder = (
    Network(folder, torch.device("cpu")),
    WhisperModel.from_pretrained(folder).encoder,
)
processor = WhisperProcessor.from_pretrained(folder)
features = processor(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features

ours = network.encode(sound)
librarys = Encoded(encoder(features)[0], ours.seconds, DynamicCache())
tokens = network.write(librarys, "en")
drafts = ["", line, line.replace(" you ", " they all "), " Nothing of the kind was said."]
found = {
    "unthinned_error": float((states_of(encoder, features, 1500) - librarys.states).abs().max()),
    "log_chance": float(network.read(ours, "en", tokens).log_chances.sum()),
    "librarys_log_chance": float(network.read(librarys, "en", tokens).log_chances.sum()),
    "texts": [network.text(network.write(ours, "en", network.tokens(draft))) for draft in drafts],
    "librarys_text": network.text(tokens),
}
print(json.dumps(found))
