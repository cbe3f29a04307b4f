"""Places workers by their declared cores and memory, with no oversubscription."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from multiref_compass.workers.gpus import Gpu, choose_gpus

MAX_WORKERS_A_GPU = 4  # more only queue for its cores


@dataclass(frozen=True)
class Need:
    threads: int
    memory_gb: float
    gpu_memory_gb: float  # 0: runs on the CPU
    is_ours: bool = False  # one of our tools, which cannot use an unfit GPU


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
    workers_a_gpu: int = MAX_WORKERS_A_GPU

    def place(self, need: Need, taken: Sequence[Place]) -> Place | None:
        """A place beside those taken, if there is one. A lone worker always has one."""
        busy = [place for place in taken if place.need.threads]
        if need.threads and busy:
            threads = need.threads + sum(place.need.threads for place in busy)
            memory = need.memory_gb + sum(place.need.memory_gb for place in taken)
            if threads > self.cores or memory > self.memory_gb or len(busy) == self.workers:
                return None
        gpus = [gpu for gpu in self.gpus if not (need.is_ours and gpu.unfit)]
        if not (need.gpu_memory_gb and gpus):
            return Place(need)
        for gpu in sorted(gpus, key=lambda gpu: sum(place.gpu == gpu for place in taken)):
            sharing = [place.need.gpu_memory_gb for place in taken if place.gpu == gpu]
            fits = sum(sharing) + need.gpu_memory_gb <= gpu.memory_gb and not gpu.is_exclusive
            if not sharing or (fits and len(sharing) < self.workers_a_gpu):
                return Place(need, gpu)
        return None


def machine_capacity(gpus: Sequence[str], workers: int | None) -> Capacity:
    return Capacity(usable_cores(), usable_memory_gb(), choose_gpus(gpus), workers)


def usable_cores(root: Path = Path("/")) -> int:
    """A container or a Slurm job gets only a share of the cores, and of the memory."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [own or 1]
    for group in _control_groups(root, "cpu"):
        share = _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(share) == 2:  # a quota and its period; an unlimited quota is no number
            limits.append(math.ceil(share[0] / share[1]))
    return min(limits)


def usable_memory_gb(root: Path = Path("/")) -> float:
    limits = [psutil.virtual_memory().available]
    for group in _control_groups(root, "memory"):
        limits += _numbers(group, "memory.max", "memory.limit_in_bytes")
    return min(limits) / 2**30


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's group and those above it. Version 1 has a tree for each controller."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, place = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            tree, own = root / "sys/fs/cgroup" / controllers, Path(place.strip("/"))
            yield from (tree / folder for folder in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    files = [group / name for name in names if os.access(group / name, os.R_OK)]
    return [int(word) for file in files for word in file.read_text().split() if word.isdigit()]
