"""Ways to start a worker. All run the same tool from the same lock files."""

from collections.abc import Sequence

from multiref_compass.errors import InputError
from multiref_compass.runtimes.apptainer import ApptainerRuntime
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.interface import Channel, Launch, Runtime, StartError
from multiref_compass.runtimes.stacks import Stack
from multiref_compass.runtimes.venv import VenvRuntime

__all__ = ["Channel", "Launch", "Runtime", "StartError", "named_runtime"]


def named_runtime(name: str, stacks: Sequence[Stack]) -> Runtime:
    """`auto` is no name: a Machine settles it."""
    if name == "venv":
        return VenvRuntime(stacks)
    try:
        return ApptainerRuntime(stacks) if name == "apptainer" else DockerRuntime(stacks)
    except StartError as error:
        raise InputError(f"{error}; or use --runtime venv") from None
