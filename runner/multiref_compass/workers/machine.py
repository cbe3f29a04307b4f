"""Where a run's workers go: which runtime starts them, and how many fit.

What the user left to us falls back to what works, and says why. What they typed is an error.
"""

import importlib.util
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from multiref_compass.catalogue.backend import Backend
from multiref_compass.catalogue.programs import Program, Tool, UserCommand
from multiref_compass.console import say
from multiref_compass.errors import InputError
from multiref_compass.runtimes import Runtime, StartError, named_runtime
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.stacks import Stack, stacks_for
from multiref_compass.runtimes.trials import try_container
from multiref_compass.runtimes.venv import VenvRuntime
from multiref_compass.settings import Settings
from multiref_compass.workers.capacity import Capacity, machine_capacity


class Machine:
    """An absent runtime or GPU is refused at once. Nothing is tried until there is work for it."""

    def __init__(
        self, settings: Settings, *, stacks: Sequence[Stack] = (), builds: bool = True
    ) -> None:
        """`stacks` replace those that fit its GPUs. With `builds`, a build is one of the trials."""
        self._settings = settings
        self._is_cluster = settings.executor == "ray"
        self._builds = builds and not self._is_cluster  # each node builds for itself
        if self._is_cluster:
            if not importlib.util.find_spec("ray"):
                raise InputError(f"--executor ray needs Ray: {sys.executable} -m pip install ray")
            from multiref_compass.workers.cluster import cluster_capacity

            self.capacity = cluster_capacity(settings.ray_address, settings.gpus, settings.workers)
        else:
            self.capacity = machine_capacity(settings.gpus, settings.workers)
        self._stacks = stacks or stacks_for(any(not gpu.unfit for gpu in self.capacity.gpus))
        self._named = None
        if settings.runtime != "auto":
            self._named = named_runtime(settings.runtime, self._stacks)
        self._used = {self._named.name} if self._named else set()
        self._say = cache(say)
        self._docker = cache(lambda: DockerRuntime(self._stacks))
        self._runtimes: dict[tuple[Program, str, str], Runtime] = {}

    def capacity_now(self) -> Capacity:
        """A cluster's nodes come and go. One that has none to use is taken to be as it was."""
        if self._is_cluster:
            from multiref_compass.workers.cluster import cluster_capacity

            given = self._settings
            with suppress(InputError):
                self.capacity = cluster_capacity(given.ray_address, given.gpus, given.workers)
        return self.capacity

    @property
    def runtime_name(self) -> str:
        """Empty until a runtime has been needed."""
        return "+".join(sorted(self._used))

    def runtime_for(self, backend: Backend) -> Runtime:
        assert backend.program is not None
        address = backend.options.get("base_url", "") if backend.is_remote_judge else ""
        runtime = self.runtime_of(backend.program, backend.options.get("device", "auto"), address)
        # A remote judge's worker only waits, so it stays here, and so do its keys.
        if self._is_cluster and not backend.is_remote_judge:
            from multiref_compass.workers.cluster import ClusterRuntime

            return ClusterRuntime(runtime)
        return runtime

    def runtime_for_quotes(self, backend: Backend) -> Runtime:
        """An environment that is there already spares an estimate the trials, and a build."""
        venv, program = VenvRuntime(self._stacks), backend.program
        is_ready = self._named is None and isinstance(program, Tool) and venv.is_built(program)
        return venv if is_ready else self.runtime_for(backend)

    def runtime_of(self, program: Program, device: str = "auto", address: str = "") -> Runtime:
        """On this host. `address` is that of the judge that the program calls."""
        if isinstance(program, UserCommand):
            return VenvRuntime()
        needs = (program, "" if device == "cpu" else self.gpu_for(program), address)
        if needs not in self._runtimes:
            self._runtimes[needs] = self._tried(*needs)
            self._used.add(self._runtimes[needs].name)
        return self._runtimes[needs]

    def gpu_for(self, program: Program) -> str:
        """The UUID of one that a tool of ours would get here, if there is one."""
        if self._is_cluster or not (isinstance(program, Tool) and program.spec.gpu_memory_gb):
            return ""
        for gpu in self.capacity.gpus:
            if gpu.unfit and self._settings.gpus:
                cure = "leave it out of --gpus, or give --gpus none"
                raise InputError(f"GPU {gpu.index} cannot be used, since {gpu.unfit}; {cure}")
            if gpu.unfit:
                self._say(f"GPU {gpu.index} is not used, since {gpu.unfit}")
        return next((gpu.uuid for gpu in self.capacity.gpus if not gpu.unfit), "")

    def _tried(self, program: Program, gpu: str, address: str) -> Runtime:
        if self._named:
            try:
                if isinstance(self._named, DockerRuntime) and isinstance(program, Tool):
                    try_container(self._named, program, gpu, address)
            except StartError as error:
                raise InputError(f"{error}; or use --runtime venv") from None
            return self._named
        if VenvRuntime.name in self._used and isinstance(program, Tool):
            return VenvRuntime(self._stacks)  # one copy of the libraries is enough
        try:
            docker = self._docker()
            if isinstance(program, Tool):
                try_container(docker, program, gpu, address)
                if self._builds and not self._used:  # it may not reach the packages
                    docker.prepare(program)
        except StartError as error:
            self._say(f"runtime: venv, because {error}")
            return VenvRuntime(self._stacks)
        self._say("runtime: docker")
        return docker
