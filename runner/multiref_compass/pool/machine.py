"""Where a run's workers go: which runtime starts them, and how many fit."""

from functools import cached_property

from multiref_compass.backends import Backend
from multiref_compass.pool.capacity import machine_capacity
from multiref_compass.runtimes import Runtime, choose_runtime
from multiref_compass.runtimes.venv import VenvRuntime
from multiref_compass.settings import Settings
from multiref_compass.toolbox import UserCommand


class Machine:
    """What was asked for by name is checked at once; `auto` is settled only if there is work."""

    def __init__(self, settings: Settings) -> None:
        self._asked = settings.runtime
        self.runtime_name = ""  # empty until a runtime is needed
        self.capacity = machine_capacity(settings.gpus, settings.workers)
        if settings.runtime != "auto":
            self.runtime_name = self._runtime.name

    def runtime_for(self, backend: Backend) -> Runtime:
        if isinstance(backend.program, UserCommand):
            return VenvRuntime()
        self.runtime_name = self._runtime.name
        return self._runtime

    @cached_property
    def _runtime(self) -> Runtime:
        return choose_runtime(self._asked)
