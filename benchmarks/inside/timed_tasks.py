"""For each clip named on stdin, prints these tasks' raw scores, and their CPU and wall seconds.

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
    sample = Sample(video_path=line.strip(), prompt=prompt)
    cpu, wall = time.process_time(), time.perf_counter()
    raw_scores = {
        task: service.tasks[task](model, Request(task=task, sample=sample), options).raw_score
        for task in tasks
    }
    seconds = time.process_time() - cpu, time.perf_counter() - wall
    print(json.dumps([raw_scores, *seconds]), flush=True)
