"""For each clip named on stdin, prints Audiobox's figure and the seconds that it took here."""

import json
import sys
import time

from metric_tools.audiobox.tool import audio_quality, load
from metric_tools.contract import Options, Request, Sample
from metric_tools.serving.spec import tool_spec

options = Options(models=tool_spec("audiobox").models)
network = load(options)
for line in sys.stdin:
    request = Request(task="audio_quality", sample=Sample(video_path=line.strip()))
    started = time.perf_counter()
    raw_score = audio_quality(network, request, options).raw_score
    print(json.dumps([raw_score, time.perf_counter() - started]), flush=True)
