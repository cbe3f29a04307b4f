"""Runs in the tool's environment: GE2E's embedding of each sound, or null if it has too little
speech. The first argument is "levelled", as the tool has it, "as recorded", or the seconds of
levelled speech to embed.
"""

import json
import sys

import numpy as np
import torch

from metric_tools.media import read_sound
from metric_tools.media.loudness import levelled
from metric_tools.speaker.encoders import GE2E
from metric_tools.speaker.rule import MIN_SPEECH_SEC
from metric_tools.speaker.voices import Voices

form, *paths = sys.argv[1:]
voices = Voices(GE2E(), torch.device("cpu"), level=form != "as recorded")


def embedding(path):
    voice = voices.of_reference(path).voice
    if voice.seconds < MIN_SPEECH_SEC:
        return None
    if form not in ("levelled", "as recorded"):
        sound = levelled(read_sound(path, generated=False))
        speech = np.concatenate([span.of(sound) for span in voice.spans])
        [voice] = voices.of(speech, [[(0, float(form))]])
    return voice.embedding.tolist()


print(json.dumps([embedding(path) for path in paths]))
