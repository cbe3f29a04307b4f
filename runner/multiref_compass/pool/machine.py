"""Where a run's workers go: which runtime starts them, and how many fit."""

import importlib.util
import sys
from functools import cached_property

from multiref_compass.backends import Backend
from multiref_compass.errors import InputError
from multiref_compass.pool.capacity import machine_capacity
from multiref_compass.runtimes import Runtime, choose_runtime
from multiref_compass.runtimes.venv import VenvRuntime
from multiref_compass.settings import Settings
from multiref_compass.toolbox import UserCommand


class Machine:
    """What was asked for by name is checked at once; `auto` is settled only if there is work."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.runtime_name = ""  # empty until a runtime is needed
        if settings.executor == "ray":
            if not importlib.util.find_spec("ray"):
                raise InputError(f"--executor ray needs Ray: {sys.executable} -m pip install ray")
            from multiref_compass.runtimes.cluster import cluster_capacity

            self.capacity = cluster_capacity(settings.ray_address, settings.gpus, settings.workers)
        else:
            self.capacity = machine_capacity(settings.gpus, settings.workers)
        if settings.runtime != "auto":
            self.runtime_name = self._runtime.name

    def runtime_for(self, backend: Backend) -> Runtime:
        runtime = VenvRuntime() if isinstance(backend.program, UserCommand) else self._runtime
        # A remote judge's worker only waits, so it stays here, and so do its keys.
        if self._settings.executor == "ray" and not backend.is_remote_judge:
            from multiref_compass.runtimes.cluster import ClusterRuntime

            return ClusterRuntime(runtime)
        return runtime

    @cached_property
    def _runtime(self) -> Runtime:
        runtime = choose_runtime(self._settings.runtime)
        self.runtime_name = runtime.name
        return runtime
