"""Runs in the tool's environment: GE2E's embedding of each sound, or null if it has too little
speech. The first argument is "levelled", as the tool has it, or "as recorded".
"""

import json
import sys

import torch

from metric_tools.speaker.encoders import GE2E
from metric_tools.speaker.rule import MIN_SPEECH_SEC
from metric_tools.speaker.voices import Voices

voices = Voices(GE2E(), torch.device("cpu"), level=sys.argv[1] == "levelled")
found = [voices.of_reference(path).voice for path in sys.argv[2:]]
print(json.dumps([v.embedding.tolist() if v.seconds >= MIN_SPEECH_SEC else None for v in found]))
