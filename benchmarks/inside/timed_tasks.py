"""For each clip named on stdin, prints the raw scores of these tasks of one tool, and its CPU time.

timed_tasks.py TOOL PROMPT TASK...
"""

import importlib
import json
import sys
import time

from metric_tools.contract import Request, Sample
from metric_tools.serving.spec import tool_spec

name, prompt, *tasks = sys.argv[1:]
service = importlib.import_module(f"metric_tools.{name}.tool").service
options = service.options(models=tool_spec(name).chosen_models({}))
model = service.load(options)
for line in sys.stdin:
    sample, started = Sample(video_path=line.strip(), prompt=prompt), time.process_time()
    raw_scores = {
        task: service.tasks[task](model, Request(task=task, sample=sample), options).raw_score
        for task in tasks
    }
    print(json.dumps([raw_scores, time.process_time() - started]), flush=True)
