"""Places workers by their declared cores and memory, with no oversubscription."""

from collections.abc import Sequence
from dataclasses import dataclass

from multiref_compass.workers.gpus import Gpu, choose_gpus
from multiref_compass.workers.limits import usable_cores, usable_memory_gb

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
