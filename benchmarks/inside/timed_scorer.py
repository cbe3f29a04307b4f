"""Scores the rows on stdin under `lite`, by whichever release runs it. The first is not timed."""

import json
import sys
from collections import Counter
from pathlib import Path

import psutil

import multiref_compass


def cpu_by_tool():
    runner = psutil.Process()
    seconds = Counter(runner=sum(runner.cpu_times()[:4]))  # with any worker that has ended
    for worker in runner.children(recursive=True):
        seconds[Path(worker.cmdline()[-1]).name] += sum(worker.cpu_times()[:2])
    return seconds


first, *rows = json.load(sys.stdin)
options = {"profile": "lite", "judge": "none", "runtime": "venv", "result_cache": sys.argv[1]}
with multiref_compass.Scorer(**options) as scorer:
    scorer.score([first])
    before = cpu_by_tool()
    table = scorer.score(rows)
    spent = cpu_by_tool() - before
statuses = table.filter(like=".status")
assert not (statuses == "error").any(axis=None), table.filter(like=".reason")
scored = int((statuses == "scored").any().sum())
json.dump([scored, {name: seconds / len(rows) for name, seconds in spent.items()}], sys.stdout)
