"""Runs each worker inside an actor on a Ray cluster whose nodes share the runner's storage.

The actor only relays lines, so the pool treats a lost node as it treats a crashed worker.
"""

import contextlib
import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from multiref_compass.catalogue.programs import Program, Tool, tool
from multiref_compass.errors import InputError
from multiref_compass.locations import cache_root
from multiref_compass.runtimes import named_runtime
from multiref_compass.runtimes.interface import Channel, Launch, Runtime, StartError
from multiref_compass.runtimes.stacks import stacks_for
from multiref_compass.workers.capacity import Capacity
from multiref_compass.workers.gpus import Gpu, choose_gpus

CONNECT_SECONDS = STOP_SECONDS = 30


def cluster_capacity(address: str, gpus: Sequence[str], workers: int | None) -> Capacity:
    """Connects. Ray does not know a GPU's memory, so each GPU takes one worker."""
    if list(gpus) not in ([], ["all"], ["none"]):
        raise InputError("Ray picks the GPUs, so --gpus can only be all or none")
    try:
        if not ray.is_initialized():
            _reach(address)
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Ray cluster answers at '{address}': {error}") from None
    resources = ray.cluster_resources()
    count = 0 if "none" in gpus else int(resources.get("GPU", 0))
    if "all" in gpus and not count:
        raise InputError("--gpus all: the Ray cluster has no GPU")
    largest = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
    if not largest:
        raise InputError("the Ray cluster has no node with a CPU")
    return Capacity(
        cores=int(resources["CPU"]),
        memory_gb=resources["memory"] / 2**30,
        gpus=[Gpu(str(index), str(index), 0) for index in range(count)],
        workers=workers,
        node_cores=int(largest),
    )


def _reach(address: str) -> None:
    """Ray itself goes on trying a wrong HOST:PORT for minutes."""
    if "://" not in address and (head := urlsplit(f"//{address}")).port:
        socket.create_connection((head.hostname, head.port), CONNECT_SECONDS).close()


class ClusterRuntime:
    """Every node uses the kind of runtime that `local` is, and builds what it lacks."""

    def __init__(self, local: Runtime) -> None:
        self._local = local
        self.name, self.is_built, self.visible = local.name, local.is_built, local.visible

    def prepare(self, program: Program) -> str:
        return program.image if isinstance(program, Tool) else self._local.prepare(program)

    def start(self, launch: Launch) -> Channel:
        return _ActorChannel(self.name, launch, self.prepare(launch.program))


class _Relay:
    """The actor."""

    def __init__(self) -> None:
        self._channel: Channel | None = None

    def start(self, runtime_name: str, launch: Launch, expected: str) -> str:
        program = launch.program
        if isinstance(program, Tool):
            program = tool(program.name)  # as this node has it
        runtime = named_runtime(runtime_name, stacks_for(bool(launch.gpus)))
        prepared = runtime.prepare(program)
        if (program.image if isinstance(program, Tool) else prepared) != expected:
            raise StartError(f"its node has another version of {program.name} than the runner")
        # A container does not inherit the CUDA_VISIBLE_DEVICES that Ray gave this process.
        given = ray.get_runtime_context().get_accelerator_ids()["GPU"]
        gpus = tuple(gpu.uuid for gpu in choose_gpus(given)) if given else ()
        self._channel = runtime.start(replace(launch, program=program, gpus=gpus))
        self._lines = self._channel.lines()
        return self._channel.environment

    def write(self, data: bytes) -> None:
        assert self._channel is not None
        self._channel.write(data)

    def read(self) -> bytes | None:
        return next(self._lines, None)

    def stop(self) -> str:
        return self._channel.stop() if self._channel else "never started"


class _ActorChannel:
    """Returns at once, although the actor may wait its turn on a busy cluster."""

    def __init__(self, runtime_name: str, launch: Launch, expected: str) -> None:
        self.environment = ""
        actor_class: Any = ray.remote(_Relay)
        self._actor = actor_class.options(
            num_cpus=launch.threads or 0,
            num_gpus=len(launch.gpus),
            memory=int(launch.program.spec.memory_gb * 2**30),
            max_concurrency=3,  # a read, a write and a stop
            runtime_env={"env_vars": {"MULTIREF_COMPASS_CACHE_ROOT": str(cache_root())}},
        ).remote()
        self._started = self._actor.start.remote(runtime_name, launch, expected)
        self._ending: str | None = None
        self._stopping = threading.Lock()

    def write(self, data: bytes) -> None:
        try:
            ray.get(self._started)
            ray.get(self._actor.write.remote(data))
        except RayError:
            raise BrokenPipeError from None

    def lines(self) -> Iterator[bytes]:
        try:
            self.environment = ray.get(self._started)
            while (line := ray.get(self._actor.read.remote())) is not None:
                yield line
        except RayError as error:
            cause = getattr(error, "cause", None)
            self._ending = f"failed on its node ({cause})" if cause else "was lost with its node"

    def stop(self) -> str:
        with self._stopping:
            if self._ending is None and self.environment:
                with contextlib.suppress(RayError):
                    self._ending = ray.get(self._actor.stop.remote(), timeout=STOP_SECONDS)
            ray.kill(self._actor)
            return self._ending or "was lost with its node"
