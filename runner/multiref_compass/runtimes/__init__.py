"""Ways to start a worker. All run the same tool from the same lock file."""

from multiref_compass.console import say
from multiref_compass.errors import InputError
from multiref_compass.runtimes.apptainer import ApptainerRuntime
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.interface import Channel, Launch, Runtime, StartError
from multiref_compass.runtimes.venv import VenvRuntime

__all__ = ["Channel", "Launch", "Runtime", "StartError", "choose_runtime"]


def choose_runtime(name: str) -> Runtime:
    if name == "venv":
        return VenvRuntime()
    try:
        if name == "apptainer":
            return ApptainerRuntime()
        runtime = DockerRuntime()
        if name == "auto":
            runtime.base_image()
            say("runtime: docker")
    except StartError as error:
        if name != "auto":
            raise InputError(f"{error}; or use --runtime venv") from None
        say(f"runtime: venv, because {error}")
        return VenvRuntime()
    return runtime
