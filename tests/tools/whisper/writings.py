"""Runs in the tool's environment: the level of each line, were the text after it the transcript."""

import json
import sys

from metric_tools.models.weights import model_folder
from metric_tools.whisper.rule import rate_lines
from metric_tools.whisper.words import Words, spare_syllables

spellings = model_folder("whisper", "openai/whisper-base") / "normalizer.json"
words = Words(json.loads(spellings.read_text(encoding="utf-8")))
pairs = json.loads(sys.argv[1])
ratings = [rate_lines([words(line)], words(heard), spare_syllables(line)) for line, heard in pairs]
print(json.dumps([rating.level for [rating] in ratings]))
