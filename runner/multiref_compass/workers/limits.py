"""The cores and memory that this process may use: a container or a Slurm job gets only a share."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil


def usable_cores(root: Path = Path("/")) -> int:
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
