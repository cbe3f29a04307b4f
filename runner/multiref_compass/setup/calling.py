"""`tools call`: raw requests, answered by one worker."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from metric_tools.contract import Code, Response
from metric_tools.models import weights
from multiref_compass.catalogue.programs import tool
from multiref_compass.errors import InputError
from multiref_compass.locations import cache_root, expanded
from multiref_compass.manifest.sample import as_list, names_files
from multiref_compass.runtimes import Launch, Runtime, StartError
from multiref_compass.settings import Settings
from multiref_compass.setup.installing import fetch
from multiref_compass.workers.machine import Machine
from multiref_compass.workers.worker import Worker, WorkerLost


def call(name: str, requests: Sequence[Any], settings: Settings) -> Iterator[Response]:
    """Answer raw requests whose paths are the host's, with one worker."""
    machine, program, cache = Machine(settings), tool(name), settings.model_cache
    runtime = machine.runtime_of(program)
    folders = {path.parent for request in requests for path in _localise(request, runtime)}
    for request in requests:
        chosen = program.spec.chosen_models(request.get("options", {}).get("models", {}))
        models = [program.spec.weights_of(model) for model in chosen.values()]
        absent = [m for m in models if m.repo and not weights.is_present(m, cache)]
        if failures := fetch(absent, cache):
            raise InputError(failures[0])
    log = cache_root() / f"{name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(b"")
    gpus = (gpu,) if (gpu := machine.gpu_for(program)) else ()
    try:
        runtime.prepare(program)
        launch = Launch(program, log, cache.resolve(), tuple(folders), gpus=gpus)
        with Worker(runtime.start(launch)) as worker:
            for request in requests:
                yield worker.ask(request, seconds=3600)
    except (StartError, WorkerLost) as error:
        yield Response.unscored(Code.WORKER_CRASHED, f"{name}: {error}; its log is {log}")


def _localise(request: Any, runtime: Runtime) -> Iterator[Path]:
    """Rewrites the sample's paths as the worker will see them, and yields the host's."""
    parts = [request.get(p, {}) for p in ("sample", "options")] if type(request) is dict else [0]
    if not all(isinstance(part, dict) for part in parts):
        raise InputError("a request must be a JSON object, and so must its sample and options")
    sample = request.get("sample", {})
    for field, value in sample.items():
        if names_files(field) and value and isinstance(value, str | list):
            paths = [expanded(str(path)).resolve() for path in as_list(value)]
            seen = [runtime.visible(str(path)) for path in paths]
            sample[field] = seen[0] if isinstance(value, str) else seen
            yield from paths
