"""Checks that this machine can run a profile, without changing anything on it."""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from metric_tools.models import weights
from multiref_compass.backends.backend import Backend, with_weights
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.locations import cache_root
from multiref_compass.runtimes import Runtime, choose_runtime
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.venv import substitute_python
from multiref_compass.settings import Settings
from multiref_compass.setup.installing import profile_backends, tools_of
from multiref_compass.workers.capacity import machine_capacity

DISK_FOR_TOOLS_GB = 15  # torch with its CUDA libraries, the other locks, and the weights


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]  # a problem would give error rows or stop a run
    subject: str
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    backends = profile_backends(settings)
    capacity = machine_capacity(settings.gpus, None)
    gpus = ", ".join(f"GPU {gpu.index} ({gpu.memory_gb:.0f} GB free)" for gpu in capacity.gpus)
    size = f"{capacity.cores} cores, {capacity.memory_gb:.0f} GB of free memory"
    yield Finding("ok", "machine", f"{size}, {gpus or 'no GPU'}")
    yield _folder("cache", cache_root())
    try:
        runtime = choose_runtime(settings.runtime)
    except InputError as error:
        yield Finding("problem", "runtime", str(error))
    else:
        unbuilt = [tool.name for tool in tools_of(backends) if not runtime.is_built(tool)]
        state = f"the first run builds {', '.join(unbuilt)}" if unbuilt else "every tool is built"
        yield Finding("note" if unbuilt else "ok", "runtime", f"{runtime.name}; {state}")
        yield from _host(runtime, backends.values())
    digests = FileDigests()
    for backend in backends.values():
        yield _backend(backend, settings.model_cache, digests, capacity.memory_gb)


def _host(runtime: Runtime, backends: Iterable[Backend]) -> Iterator[Finding]:
    if runtime.name == "venv" and (other := substitute_python()):
        cause = "this one is too new for the tools' libraries"
        yield Finding("note", "python", f"{cause}, so uv finds or downloads {other} for them")
    if isinstance(runtime, DockerRuntime):
        addresses = {b.options.get("base_url", "") for b in backends if b.is_remote_judge}
        for cause in filter(None, map(runtime.out_of_reach, sorted(addresses))):
            yield Finding("problem", "runtime", cause)


def _folder(subject: str, folder: Path) -> Finding:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        cure = "set MULTIREF_COMPASS_CACHE_ROOT to a folder that is"
        return Finding("problem", subject, f"{existing} is not writable; {cure}")
    free = shutil.disk_usage(existing).free / 1e9
    if free < DISK_FOR_TOOLS_GB:
        need = f"building the tools takes about {DISK_FOR_TOOLS_GB}"
        return Finding("note", subject, f"{folder} has {free:.0f} GB free; {need}")
    return Finding("ok", subject, f"{folder}, {free:.0f} GB free")


def _backend(backend: Backend, cache: Path, digests: FileDigests, memory_gb: float) -> Finding:
    name, label = backend.task, backend.judge or backend.label
    if backend.program is None:
        assert backend.unavailable is not None
        return Finding("note", name, f"skipped: {backend.unavailable.reason}")
    if absent := [w.repo for w in backend.downloads if not weights.is_present(w, cache)]:
        repos = ", ".join(dict.fromkeys(absent))
        return Finding("note", name, f"{label}; the first run downloads {repos}")
    ready = with_weights(backend, cache, digests, download=False)
    if problem := ready.unavailable or ready.blocked:
        return Finding("problem", name, problem.reason)
    if (need := backend.program.spec.memory_gb) > memory_gb:
        return Finding("problem", name, f"{label} needs {need:g} GB of memory")
    return Finding("ok", name, label)
