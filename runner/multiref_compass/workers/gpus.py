"""Finds the GPUs that a run may use."""

import os
import platform
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from multiref_compass.console import warn
from multiref_compass.errors import InputError

_HIDE_ALL = ("", "-1", "NoDevFiles")  # the last is Slurm's
_FIELDS = ("index", "uuid", "memory.free", "compute_cap", "compute_mode", "driver_version")
OLDEST_CARD, OLDEST_DRIVER = 7, 525  # for the locked torch: a compute capability, and a version


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str  # what workers are given: indices differ between a Slurm job and the Docker engine
    memory_gb: float  # 0 if unknown; it then takes one worker
    is_exclusive: bool = False  # it takes one process
    unfit: str = ""  # why our tools' torch cannot use it; a user's own program may


def choose_gpus(wanted: Sequence[str]) -> list[Gpu]:
    """`wanted` is indices or UUIDs, "all", "none", or nothing for whatever there is."""
    if list(wanted) == ["none"]:
        return []
    present = _present_gpus()
    listed = f"nvidia-smi lists {', '.join(gpu.index for gpu in present) or 'none'}"
    if list(wanted) not in ([], ["all"]):
        chosen, absent = _named(wanted, present)
        if absent:
            raise InputError(f"--gpus: there is no GPU {', '.join(absent)}; {listed}")
        return chosen
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if present and visible is not None:
        names = [name.strip() for name in visible.split(",")]
        present, absent = _named([name for name in names if name not in _HIDE_ALL], present)
        if absent:
            raise InputError(
                f"CUDA_VISIBLE_DEVICES: there is no GPU {', '.join(absent)}; {listed}. "
                "Correct it, or give --gpus"
            )
        listed = "CUDA_VISIBLE_DEVICES hides them all"
    if wanted and not present:
        raise InputError(f"--gpus all: there is no GPU; {listed}")
    return present


def _named(names: Sequence[str], present: Sequence[Gpu]) -> tuple[list[Gpu], list[str]]:
    """The GPUs with these names, and the names that fit none. CUDA lets a UUID be cut short."""
    chosen, absent = [], []
    for name in names:
        is_uuid = name.startswith("GPU-")
        fits = [g for g in present if g.index == name or (is_uuid and g.uuid.startswith(name))]
        if present and name.startswith("MIG-"):  # a slice of a GPU, which the listing leaves out
            fits = [Gpu(name, name, 0)]
        if len(fits) == 1:
            chosen += fits
        else:
            absent.append(name)
    return list(dict.fromkeys(chosen)), absent


def _present_gpus() -> list[Gpu]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", f"--query-gpu={','.join(_FIELDS)}", "--format=csv,noheader,nounits"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    if listing.returncode:
        cause = (listing.stdout + listing.stderr).strip().partition("\n")[0]
        warn(f"no GPU can be used, since nvidia-smi fails: {cause}")
        return []
    rows = (line.split(", ") for line in listing.stdout.splitlines())
    return [_gpu(dict(zip(_FIELDS, row, strict=False))) for row in rows]


def _gpu(facts: Mapping[str, str]) -> Gpu:
    def number(field: str) -> int | None:
        """Before any full stop. What a GPU does not know, such as shared memory, is "[N/A]"."""
        whole = facts.get(field, "").partition(".")[0]
        return int(whole) if whole.isdigit() else None

    mode, unfit = facts.get("compute_mode", ""), ""
    if platform.machine() != "x86_64":
        unfit = f"the locked torch has no CUDA on {platform.machine()}"
    elif (number("compute_cap") or OLDEST_CARD) < OLDEST_CARD:
        unfit = f"its compute capability is {facts['compute_cap']}, and torch needs {OLDEST_CARD}.0"
    elif (number("driver_version") or OLDEST_DRIVER) < OLDEST_DRIVER:
        unfit = f"its driver is {facts['driver_version']}, and torch needs {OLDEST_DRIVER}"
    elif mode == "Prohibited":
        unfit = "its compute mode is Prohibited"
    memory_gb = (number("memory.free") or 0) / 1024
    return Gpu(facts["index"], facts["uuid"], memory_gb, mode.startswith("Exclusive"), unfit)
