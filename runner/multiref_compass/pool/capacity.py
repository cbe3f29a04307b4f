"""Places workers by their declared cores and memory, with no oversubscription."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from multiref_compass.errors import InputError

MAX_WORKERS_A_GPU = 4  # more only queue for its cores


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str  # what workers are given: indices differ between a Slurm job and the Docker engine
    memory_gb: float


@dataclass(frozen=True)
class Need:
    threads: int
    memory_gb: float
    gpu_memory_gb: float  # 0: runs on the CPU


@dataclass(frozen=True)
class Place:
    need: Need
    gpu: Gpu | None = None


@dataclass(frozen=True)
class Capacity:
    cores: int
    memory_gb: float
    gpus: Sequence[Gpu] = ()
    workers: int | None = None
    node_cores: int | None = None  # of a cluster's largest node

    def place(self, need: Need, taken: Sequence[Place]) -> Place | None:
        """A place beside those taken, if there is one. A lone worker always has one."""
        busy = [place for place in taken if place.need.threads]
        if need.threads and busy:
            threads = need.threads + sum(place.need.threads for place in busy)
            memory = need.memory_gb + sum(place.need.memory_gb for place in taken)
            if threads > self.cores or memory > self.memory_gb or len(busy) == self.workers:
                return None
        if not (need.gpu_memory_gb and self.gpus):
            return Place(need)
        for gpu in sorted(self.gpus, key=lambda gpu: sum(place.gpu == gpu for place in taken)):
            sharing = [place.need.gpu_memory_gb for place in taken if place.gpu == gpu]
            fits = sum(sharing) + need.gpu_memory_gb <= gpu.memory_gb
            if not sharing or (fits and len(sharing) < MAX_WORKERS_A_GPU):
                return Place(need, gpu)
        return None


def machine_capacity(gpus: Sequence[str], workers: int | None) -> Capacity:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return Capacity(cores or 1, _memory_gb(), choose_gpus(gpus), workers)


def choose_gpus(wanted: Sequence[str]) -> list[Gpu]:
    """`wanted` is indices or UUIDs, "all", "none", or nothing for whatever there is."""
    if list(wanted) == ["none"]:
        return []
    present = _present_gpus()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if list(wanted) in ([], ["all"]):
        names = None if visible is None else visible.split(",")
        chosen = [g for g in present if names is None or g.index in names or g.uuid in names]
        if wanted and not chosen:
            raise InputError("--gpus all: this machine has no GPU that nvidia-smi lists")
        return chosen
    by_name = {name: gpu for gpu in present for name in (gpu.index, gpu.uuid)}
    if absent := [name for name in wanted if name not in by_name]:
        listed = ", ".join(gpu.index for gpu in present) or "none"
        raise InputError(f"--gpus: there is no GPU {', '.join(absent)}; nvidia-smi lists {listed}")
    return list(dict.fromkeys(by_name[name] for name in wanted))


def _present_gpus() -> list[Gpu]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.free", "--format=csv,noheader,nounits"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    rows = [line.split(", ") for line in listing.stdout.splitlines() if not listing.returncode]
    # A GPU that shares the host's memory reports "[N/A]"; it then takes one worker.
    return [Gpu(i, uuid, float(mib) / 1024 if mib.isdigit() else 0) for i, uuid, mib in rows]


def _memory_gb() -> float:
    """What is free, within the limit of a container or a Slurm job."""
    limits = [psutil.virtual_memory().available]
    groups = Path("/proc/self/cgroup")
    own = groups.read_text().strip().rpartition(":")[2].strip("/") if groups.exists() else ""
    for folder in (Path(own), *Path(own).parents):
        limit = Path("/sys/fs/cgroup", folder, "memory.max")
        if limit.exists() and (text := limit.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limits) / 2**30
