"""Runs in the tool's environment: the level of each line, were the text after it the transcript."""

import json
import sys

from metric_tools.models.weights import model_folder
from metric_tools.whisper.rule import rate_lines
from metric_tools.whisper.words import Words

spellings = model_folder("whisper", "openai/whisper-base") / "normalizer.json"
words = Words(json.loads(spellings.read_text(encoding="utf-8")))
pairs = json.loads(sys.argv[1])
print(json.dumps([rate_lines([words(line)], words(heard))[0].level for line, heard in pairs]))
