"""Prints the bodies that three judges would be sent, and sends none."""

import json
import sys

from metric_tools.judge.openai_compatible import OpenAICompatible
from metric_tools.judge.remote import Connection
from metric_tools.judging.material import checked_clip
from metric_tools.judging.provider import Picture, Prompt
from metric_tools.judging.registry import OPENAI

prompt = Prompt([checked_clip(sys.argv[1]), Picture(b"", "Reference @Image1")], "Judge.", None, 0)
judges = [("gpt-6-sol", ""), ("gpt-5.1", ""), ("gpt-6-sol", "http://127.0.0.1/v1")]
connections = [Connection(OPENAI, *judge, "global", 1, None, False, 1) for judge in judges]
print(json.dumps([OpenAICompatible(each)._body(prompt) for each in connections]))
