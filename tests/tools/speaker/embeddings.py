"""Runs in the tool's environment: embeds each sound with the encoder that is named first."""

import json
import sys

from metric_tools.speaker.tool import SpeakerOptions, load

voices = load(SpeakerOptions(device="cpu", models={"encoder": sys.argv[1]}))
print(json.dumps([voices.of_reference(path).embedding.tolist() for path in sys.argv[2:]]))
