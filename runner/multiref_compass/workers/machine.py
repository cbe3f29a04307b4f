"""Where a run's workers go: which runtime starts them, and how many fit."""

import importlib.util
import sys

from multiref_compass.backends.backend import Backend
from multiref_compass.backends.programs import UserCommand
from multiref_compass.console import warn
from multiref_compass.errors import InputError
from multiref_compass.runtimes import Runtime, choose_runtime
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.venv import VenvRuntime
from multiref_compass.settings import Settings
from multiref_compass.workers.capacity import machine_capacity


class Machine:
    """What was asked for by name is checked at once; `auto` is settled only if there is work."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._runtime: Runtime | None = None
        self._said: set[str] = set()
        if settings.executor == "ray":
            if not importlib.util.find_spec("ray"):
                raise InputError(f"--executor ray needs Ray: {sys.executable} -m pip install ray")
            from multiref_compass.workers.cluster import cluster_capacity

            self.capacity = cluster_capacity(settings.ray_address, settings.gpus, settings.workers)
        else:
            self.capacity = machine_capacity(settings.gpus, settings.workers)
        if settings.runtime != "auto":
            self._settle_runtime()

    @property
    def runtime_name(self) -> str:
        """Empty until a runtime has been needed."""
        return self._runtime.name if self._runtime else ""

    def runtime_for(self, backend: Backend) -> Runtime:
        on_host = isinstance(backend.program, UserCommand)
        runtime = VenvRuntime() if on_host else self._settle_runtime()
        if isinstance(runtime, DockerRuntime) and backend.is_remote_judge:
            cause = runtime.out_of_reach(backend.options.get("base_url", ""))
            if cause and cause not in self._said:
                self._said.add(cause)
                warn(cause)
        # A remote judge's worker only waits, so it stays here, and so do its keys.
        if self._settings.executor == "ray" and not backend.is_remote_judge:
            from multiref_compass.workers.cluster import ClusterRuntime

            return ClusterRuntime(runtime)
        return runtime

    def _settle_runtime(self) -> Runtime:
        self._runtime = self._runtime or choose_runtime(self._settings.runtime)
        return self._runtime
