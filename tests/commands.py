"""Runs the command as a user does, and reads what it wrote."""

import csv
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from multiref_compass.cli import main

COMMAND = [sys.executable, "-m", "multiref_compass"]


def run(*arguments, status=0, env=None, stdin=None):
    """In this process, which saves importing the libraries again. `.output` has stderr too."""
    words = [str(word) for word in arguments]
    result = CliRunner().invoke(main, words, env=env, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def start(*arguments, variables=None, file_size_limit=None, own_group=False):
    """In a process of its own, for tests of signals and of runs side by side."""

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
        if file_size_limit:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size_limit, file_size_limit))

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | (variables or {}),
        preexec_fn=prepare,
        start_new_session=own_group,
        **pipes,
    )


def shell(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def per_sample(folder, metric):
    rows = table(Path(folder, "metrics", metric, "per_sample.csv"))
    return {(row["sample_id"], row["model_name"]): row for row in rows}


def config(folder):
    return json.loads(Path(folder, "run_config.json").read_text())


def records(folder, metric=None):
    lines = Path(folder, "results.jsonl").read_bytes().splitlines()
    return [r for r in map(json.loads, lines) if metric in (None, r["metric"])]


def tables(folder):
    """Every table of a run, by its name."""
    paths = [*Path(folder).glob("metrics/*/*"), *Path(folder).glob("leaderboard.*")]
    assert paths
    return {str(p.relative_to(folder)): _text(p) for p in paths if p.suffix != ".json"}


def _text(path):
    return path.read_text().replace(r"\kern0pt", "")  # it keeps LaTeX from making -- a dash


def write_manifest(path, rows):
    columns = list(
        dict.fromkeys(["sample_id", "model_name", "prompt", *(c for r in rows for c in r)])
    )
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({"prompt": "A cat."} | row for row in rows)
    return path
