"""Prints the production quality of each clip, with no runner, container or serve loop."""

import json
import sys

from metric_tools.audiobox.tool import audio_quality, load
from metric_tools.contract import Options, Request, Sample
from metric_tools.serving.spec import tool_spec

options = Options(models=tool_spec("audiobox").models)
network = load(options)
requests = [Request(task="audio_quality", sample=Sample(video_path=path)) for path in sys.argv[1:]]
print(json.dumps([audio_quality(network, request, options).raw_score for request in requests]))
