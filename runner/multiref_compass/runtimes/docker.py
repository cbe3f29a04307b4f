"""Runs each worker in a container, and talks to it over the engine's attach socket."""

import contextlib
import os
import threading
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import docker
from docker.errors import DockerException
from docker.models.containers import Container
from docker.types import DeviceRequest, LogConfig, Mount
from docker.utils.socket import STDOUT, SocketError, frames_iter
from requests import RequestException

from multiref_compass.catalogue.programs import Program, Tool
from multiref_compass.runtimes import docker_images, reaper
from multiref_compass.runtimes.interface import (
    MAX_LINE_BYTES,
    Channel,
    Launch,
    StartError,
    describe_exit,
)
from multiref_compass.runtimes.mounts import HOST, launch_mounts
from multiref_compass.runtimes.stacks import FOR_A_CPU, Stack

LABEL = "multiref-compass.runner"  # its value is the runner's process id
ENGINE_ERRORS = (DockerException, RequestException)
TRIAL_SECONDS = 120


class DockerRuntime:
    name = "docker"

    def __init__(self, stacks: Sequence[Stack] = FOR_A_CPU) -> None:
        self._stacks = stacks
        try:
            # Committing the torch layer keeps the engine silent for minutes.
            self.client = docker.from_env(timeout=1800, max_pool_size=64)
            engine = self.client.info()
        except ENGINE_ERRORS:
            raise StartError("no Docker engine answers") from None
        security = {option.partition(",")[0] for option in engine.get("SecurityOptions") or []}
        rootless = "name=rootless" in security
        # SELinux denies unlabelled folders, and relabelling them would alter the user's files.
        self._security = ["label=disable"] if "name=selinux" in security else []
        # Under a rootless engine, the container's root already is the host's user.
        self._user = "0:0" if rootless else f"{os.getuid()}:{os.getgid()}"
        self._groups = [] if rootless else [str(group) for group in os.getgroups()]
        self._images: dict[Program, str] = {}

    def base_image(self) -> str:
        return docker_images.base_image(self.client)

    def is_built(self, tool: Tool) -> bool:
        return docker_images.built_image(self.client, tool, self._stacks) is not None

    def image_of(self, tool: Tool) -> str:
        """Its name; it is built if need be."""
        return docker_images.ensure_image(self.client, tool, self._stacks)

    def prepare(self, program: Program) -> str:
        try:
            name = self.image_of(program) if isinstance(program, Tool) else program.name
            self._images[program] = docker_images.pull(self.client, name)
        except ENGINE_ERRORS as error:
            raise StartError(f"Docker cannot prepare {program.name}: {error}") from None
        return self._images[program]

    def start(self, launch: Launch) -> Channel:
        name = watched_name()
        try:
            image, settings = self._images[launch.program], self._settings(launch)
            container = self.client.containers.create(image, name=name, **settings)
            return _ContainerChannel(container, launch)
        except ENGINE_ERRORS as error:
            with contextlib.suppress(*ENGINE_ERRORS):
                self.client.api.remove_container(name, force=True)
            raise StartError(f"Docker cannot start {launch.program.name}: {error}") from None

    def visible(self, path: str) -> str:
        return HOST + path

    def failure_of(self, launch: Launch) -> str:
        """Runs `python_arguments` with a worker's settings, in the base image if the tool is not
        built yet. Returns the last words of a failure, or nothing."""
        assert isinstance(launch.program, Tool)
        settings: dict[str, Any] = self._settings(launch) | {
            "entrypoint": ["python3", *launch.python_arguments],
            "stdin_open": False,
            "log_config": LogConfig(type="json-file"),
        }
        name = watched_name()
        try:
            built = docker_images.built_image(self.client, launch.program, self._stacks)
            image = built or self.base_image()
            container = self.client.containers.create(image, name=name, **settings)
            container.start()
            status = container.wait(timeout=TRIAL_SECONDS)["StatusCode"]
            words = container.logs().decode(errors="replace").strip().rpartition("\n")[2]
            return (words or f"it {describe_exit(status)}") if status else ""
        except ENGINE_ERRORS as error:
            return str(getattr(error, "explanation", None) or error)
        finally:
            with contextlib.suppress(*ENGINE_ERRORS):
                self.client.api.remove_container(name, force=True)
                reaper.forget("container", name)

    def _settings(self, launch: Launch) -> dict[str, Any]:
        program = launch.program
        mounts = [
            Mount(self.visible(str(folder)), str(folder), "bind", read_only=not writable)
            for folder, writable in launch_mounts(launch)
        ]
        variables = launch.variables(self) | {"HOME": "/tmp", "USER": "tool"}
        if program.spec.network:
            variables |= _proxies()
        settings: dict[str, Any] = {
            "stdin_open": True,
            "detach": False,  # with stdin_open, this makes stdin close when the runner goes
            "init": True,
            "user": self._user,
            "group_add": self._groups,
            "read_only": True,
            "tmpfs": {"/tmp": "exec"},
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges", *self._security],
            # The host's network, so that a judge on its loopback answers.
            "network_mode": "host" if program.spec.network else "none",
            "mounts": mounts,
            "environment": variables,
            "labels": {LABEL: str(os.getpid())},
            "log_config": LogConfig(type="none"),  # or the engine would keep every response
            "use_config_proxy": False,
        }
        if launch.gpus:
            gpus = DeviceRequest(device_ids=list(launch.gpus), capabilities=[["gpu"]])
            settings["device_requests"] = [gpus]
            variables["CUDA_VISIBLE_DEVICES"] = ",".join(launch.gpus)  # WSL2 shows every GPU
        if launch.python_arguments:
            settings["entrypoint"] = ["python", *launch.python_arguments]
        return settings


def watched_name() -> str:
    """For a new container, so that the reaper knows of it while it is still being made."""
    name = f"multiref-compass-{uuid.uuid4().hex[:12]}"
    reaper.watch("container", name)
    return name


def _proxies() -> dict[str, str]:
    """A proxy address with a password stays behind: `docker inspect` would show it."""
    names = docker_images.PROXY_VARIABLES
    return {n: os.environ[n] for n in names if n in os.environ and "@" not in os.environ[n]}


class _ContainerChannel:
    def __init__(self, container: Container, launch: Launch) -> None:
        self.environment: str = container.attrs["Image"]
        self._container = container
        self._log = launch.log
        self._ending: str | None = None
        self._stopping = threading.Lock()
        self._output_ended = False
        # Attach before starting, or the first output is lost.
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._socket: Any = container.attach_socket(params=streams)
        # Over a Unix socket the SDK returns a read-only wrapper.
        self._raw: Any = getattr(self._socket, "_sock", self._socket)
        self._raw.settimeout(None)
        container.start()

    def write(self, data: bytes) -> None:
        self._raw.sendall(data)

    def lines(self) -> Iterator[bytes]:
        pending = bytearray()
        with self._log.open("ab", buffering=0) as log, contextlib.suppress(OSError, SocketError):
            for stream, data in frames_iter(self._socket, tty=False):
                if stream != STDOUT:
                    log.write(data)
                    continue
                pending += data
                if b"\n" in data or len(pending) > MAX_LINE_BYTES:
                    *whole, rest = bytes(pending).split(b"\n")
                    yield from whole or [rest]
                    pending = bytearray(rest if whole else b"")
        self._output_ended = True
        self._socket.close()
        self._raw.close()

    def stop(self) -> str:
        with self._stopping:
            if self._ending is None:
                status = None
                if self._output_ended:
                    with contextlib.suppress(*ENGINE_ERRORS):
                        status = self._container.wait(timeout=5)["StatusCode"]
                self._ending = describe_exit(status)
                with contextlib.suppress(*ENGINE_ERRORS):  # if this fails, the reaper tries again
                    self._container.remove(force=True)
                    reaper.forget("container", self._container.name)
            return self._ending
