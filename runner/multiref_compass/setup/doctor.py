"""Checks that this machine can run a profile, by the trials that a run makes. It builds nothing."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import av

from metric_tools.contract import Unscored
from metric_tools.media import Video, read_sound
from metric_tools.models import weights
from multiref_compass.catalogue.backend import Backend, with_weights
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.catalogue.programs import Tool
from multiref_compass.errors import InputError
from multiref_compass.evaluation.default_judges import with_default_profile
from multiref_compass.files.digests import FileDigests
from multiref_compass.locations import TRIAL_CLIP, cache_root
from multiref_compass.runtimes import Launch, Runtime, StartError, stacks
from multiref_compass.settings import Settings
from multiref_compass.setup.installing import profile_backends
from multiref_compass.workers.machine import Machine

DISK_GB = {"cpu": 5, "cuda": 15}  # for torch, the other locks, and the weights
_DECODE = """import sys
from metric_tools.media import Video, read_sound
next(Video(sys.argv[1]).frames([0])), read_sound(sys.argv[1])
"""
_USE_THE_GPU = "import torch; torch.ones(2, device='cuda').sum().item()"


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]  # a problem would give error rows or stop a run
    subject: str
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    settings = with_default_profile(settings)
    backends = profile_backends(settings)
    # A runtime that was asked for and is absent is a finding, so the machine is sized without it.
    capacity = Machine(settings.model_copy(update={"runtime": "venv"})).capacity
    gpus = ", ".join(f"GPU {gpu.index} ({gpu.memory_gb:.0f} GB free)" for gpu in capacity.gpus)
    size = f"{capacity.cores} cores, {capacity.memory_gb:.0f} GB of free memory"
    yield Finding("ok", "machine", f"{size}, {gpus or 'no GPU'}")
    has_gpu = any(not gpu.unfit for gpu in capacity.gpus)
    yield _cache(DISK_GB["cuda" if has_gpu else "cpu"])
    yield _decoder()
    try:
        yield from _runtime(Machine(settings, builds=False), backends.values())
    except (InputError, StartError) as error:
        yield Finding("problem", "runtime", str(error))
    digests, optional = FileDigests(), load_profile(settings.profile).unnamed(settings.metrics)
    for name, backend in backends.items():
        yield _backend(backend, settings.model_cache, digests, capacity.memory_gb, name in optional)


def _decoder() -> Finding:
    """The runner opens clips too: to check them, to join them, and for the report."""
    try:
        next(Video(str(TRIAL_CLIP)).frames([0]))
        read_sound(str(TRIAL_CLIP))
    except Exception as error:  # whatever it is, a run would meet it
        cause = f"a sound clip does not open under PyAV {av.__version__} ({error!r})"
        return Finding("problem", "decoder", f"{cause}; install multiref-compass again")
    return Finding("ok", "decoder", f"FFmpeg {av.ffmpeg_version_info}")


def _runtime(machine: Machine, backends: Iterable[Backend]) -> Iterator[Finding]:
    runtimes = {b.program: machine.runtime_for(b) for b in backends if isinstance(b.program, Tool)}
    unbuilt = []
    for tool, runtime in runtimes.items():
        if not runtime.is_built(tool):
            unbuilt.append(tool.name)
        elif cause := _failure_inside(tool, runtime, machine.gpu_for(tool)):
            yield Finding("problem", "runtime", f"{tool.name} is built, but fails: {cause}")
    if unbuilt and (cause := stacks.out_of_reach()):
        yield Finding("problem", "runtime", f"{', '.join(unbuilt)} must be built, but {cause}")
    elif unbuilt:
        state = f"the first run builds {', '.join(unbuilt)}"
        yield Finding("note", "runtime", f"{machine.runtime_name}; {state}")
    elif runtimes:
        yield Finding("ok", "runtime", f"{machine.runtime_name}; every tool is built")


def _failure_inside(tool: Tool, runtime: Runtime, gpu: str) -> str:
    """Decodes the clip in the tool's own environment, and computes on the GPU that it would get."""
    runtime.prepare(tool)
    cache_root().mkdir(parents=True, exist_ok=True)  # which an engine can mount, unlike some /tmp
    with TemporaryDirectory(dir=cache_root()) as scratch:
        clip, log = shutil.copy(TRIAL_CLIP, scratch), Path(scratch, "log")
        words = ("-c", _DECODE + (_USE_THE_GPU if gpu else ""), runtime.visible(clip))
        gpus = (gpu,) if gpu else ()
        channel = runtime.start(Launch(tool, log, Path(scratch), gpus=gpus, python_arguments=words))
        list(channel.lines())
        if (ending := channel.stop()) == "exited with status 0":
            return ""
        return log.read_text(errors="replace").strip().rpartition("\n")[2] or f"it {ending}"


def _cache(needed_gb: float) -> Finding:
    folder = cache_root()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        cure = "set MULTIREF_COMPASS_CACHE_ROOT to a folder that is"
        return Finding("problem", "cache", f"{existing} is not writable; {cure}")
    free = shutil.disk_usage(existing).free / 1e9
    if free < needed_gb:
        need = f"building the tools takes about {needed_gb}"
        return Finding("note", "cache", f"{folder} has {free:.0f} GB free; {need}")
    return Finding("ok", "cache", f"{folder}, {free:.0f} GB free")


def _backend(
    backend: Backend, cache: Path, digests: FileDigests, memory_gb: float, is_optional: bool
) -> Finding:
    name, label = backend.task, backend.judge or backend.label
    if backend.program is None:
        assert backend.unavailable is not None
        return Finding("note", name, f"skipped: {backend.unavailable.reason}")
    if (need := backend.program.spec.memory_gb) > memory_gb:
        return Finding("problem", name, f"{label} needs {need:g} GB of memory")
    try:
        for model in backend.downloads:
            weights.require_obtainable(model, cache)
    except Unscored as missing:
        if is_optional:
            return Finding("note", name, f"left out: {missing.reason}")
        return Finding("problem", name, missing.reason)
    if absent := [w.repo for w in backend.downloads if not weights.is_present(w, cache)]:
        repos = ", ".join(dict.fromkeys(absent))
        return Finding("note", name, f"{label}; the first run downloads {repos}")
    ready = with_weights(backend, cache, digests)
    if problem := ready.unavailable or ready.blocked:
        return Finding("problem", name, problem.reason)
    return Finding("ok", name, label)
