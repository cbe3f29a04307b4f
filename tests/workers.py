"""Real workers, and scripts that run inside a tool's own environment or image."""

import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from metric_tools.models import weights
from multiref_compass import locations
from multiref_compass.catalogue.programs import tool
from multiref_compass.runtimes import Launch
from multiref_compass.workers.worker import Worker, WorkerLost

ROOT = Path(__file__).parents[1]
SYNTHETIC = ("dover", "entity", "speaker", "syncnet")  # tests cannot download their weights
# Tests that run side by side share the cores.
THREADS = max(1, os.cpu_count() // int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))


def fetch_weights(name, models=None):
    """Download a tool's published weights into the usual model cache, as the runner does."""
    spec = tool(name).spec
    for model in spec.chosen_models(models or {}).values():
        if spec.weights_of(model).repo:
            weights.fetch(spec.weights_of(model), locations.model_cache())


@contextmanager
def _started(runtime, name, folders, model_cache, **launch):
    runtime.prepare(tool(name))
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "worker.log")
        folders = tuple(Path(folder).resolve() for folder in folders)
        model_cache = Path(model_cache or locations.model_cache())
        channel = runtime.start(
            Launch(tool(name), log, model_cache, folders, threads=THREADS, **launch)
        )
        try:
            yield channel, log
        finally:
            channel.stop()


@contextmanager
def serving(runtime, name, folders=(), model_cache=None, reply_cache=None):
    """Yields ask(task, options=, inputs=, secrets=, **sample), which returns the Response.

    A Path in the sample is translated for the worker, and must lie in one of `folders`.
    """
    with _started(runtime, name, folders, model_cache, reply_cache=reply_cache) as (channel, log):
        worker = Worker(channel)

        def ask(task, options=None, inputs=None, secrets=None, **sample):
            request = {"id": "1", "task": task, "options": options or {}, "inputs": inputs or {}}
            request["sample"] = {key: _seen(runtime, value) for key, value in sample.items()}
            try:
                return worker.ask(request | {"secrets": secrets or {}})
            except WorkerLost as lost:
                raise AssertionError(f"{name} {lost}:\n{log.read_text()}") from None

        ask.worker = worker
        yield ask


def run_script(runtime, name, script, *arguments, folders=(), model_cache=None, writable=None):
    """Run a script with a tool's libraries; returns the JSON on its last line of output."""
    words = tuple(str(_seen(runtime, word)) for word in (Path(script), *arguments))
    folders = (Path(script).parent, *folders)
    launch = {"python_arguments": words, "reply_cache": writable}
    with _started(runtime, name, folders, model_cache, **launch) as (channel, log):
        lines = list(channel.lines())
        assert channel.stop() == "exited with status 0", log.read_text()
    return json.loads(lines[-1])


def _seen(runtime, value):
    if isinstance(value, list):
        return [_seen(runtime, item) for item in value]
    return runtime.visible(str(value.resolve())) if isinstance(value, Path) else value
