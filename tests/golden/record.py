"""python -m tests.golden.record [TOOL...]: writes the goldens that are missing, and no other."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from multiref_compass.runtimes.venv import VenvRuntime
from tests.golden import files
from tests.golden.observing import observing
from tests.workers import SYNTHETIC


def record(name):
    tasks = [task for tool, task in files.declared() if tool == name]
    missing = [task for task in tasks if not files.path_of(name, task).exists()]
    if not missing:
        return
    venv = VenvRuntime()
    with tempfile.TemporaryDirectory() as models:
        if name in SYNTHETIC:
            synthetic = importlib.import_module(f"tests.tools.{name}.synthetic")
            synthetic.install(venv, _shared(), Path(models))
        with observing(venv, name, Path(models)) as observe:
            for task in missing:
                files.write(name, task, observe(task))
                print(f"wrote {name}/{files.path_of(name, task).name}", flush=True)


def _shared():
    folder = os.environ.get("MULTIREF_COMPASS_TEST_DATA")
    if not folder or not Path(folder, "parity").is_dir():
        sys.exit("synthetic weights need MULTIREF_COMPASS_TEST_DATA to name a folder with parity/")
    return Path(folder).resolve()


def main(names):
    tools = sorted({tool for tool, _ in files.declared()})
    if unknown := sorted(set(names) - set(tools)):
        sys.exit(f"unknown tool {', '.join(unknown)}; the tools are {', '.join(tools)}")
    for name in names or tools:
        record(name)


if __name__ == "__main__":
    main(sys.argv[1:])
