"""Runs in the tool's environment: GE2E's embedding of each sound with its doubt, or null if it has
too little speech. The first argument is "whole", the seconds of speech to embed, or "resemblyzer"
for the bare network on that library's excerpts.
"""

import json
import sys

import numpy as np
import torch
from torch.nn.functional import normalize, pad

from metric_tools.media import read_sound
from metric_tools.media.loudness import levelled
from metric_tools.speaker.encoders import EXCERPT_SIZE, FRAME_STRIDE, GE2E
from metric_tools.speaker.rule import MIN_SPEECH_SEC
from metric_tools.speaker.voices import Voices

form, *paths = sys.argv[1:]
network = GE2E()
voices = Voices(network, torch.device("cpu"), level=form != "resemblyzer")


@torch.no_grad()
def as_resemblyzer(speech):
    speech = speech * (10 ** (-30 / 20) / speech.square().mean().sqrt()).clamp(min=1)
    frames = network.spectrogram(pad(speech, (0, EXCERPT_SIZE * FRAME_STRIDE))).T
    starts = range(0, int(len(speech) / FRAME_STRIDE - 0.75 * EXCERPT_SIZE) + 1, 77)
    excerpts = torch.stack([frames[start : start + EXCERPT_SIZE] for start in starts])
    return normalize(network.embed(excerpts).mean(0), dim=0)


def embedding(path):
    voice, sound = voices.of_reference(path).voice, read_sound(path, generated=False)
    if voice.seconds < MIN_SPEECH_SEC:
        return None
    sound = sound if form == "resemblyzer" else levelled(sound)
    speech = np.concatenate([span.of(sound) for span in voice.spans])
    if form == "resemblyzer":
        return as_resemblyzer(torch.from_numpy(speech)).tolist()
    if form != "whole":
        [voice] = voices.of(speech, [[(0, float(form))]])
    return voice.embedding.tolist(), voice.doubt


print(json.dumps([embedding(path) for path in paths]))
