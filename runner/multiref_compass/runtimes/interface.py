"""What a runtime offers to the pool."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from metric_tools.contract import NOTICES_VARIABLE
from multiref_compass.catalogue.programs import Program, Tool

MAX_LINE_BYTES = 64 * 2**20  # a longer response is garbage, and must not fill the runner's memory


class StartError(Exception):
    """A program cannot be built or started. The message gives the cause."""


@dataclass(frozen=True)
class Launch:
    """One worker to start."""

    program: Program
    log: Path  # receives its stderr
    model_cache: Path
    folders: tuple[Path, ...] = ()  # resolved folders whose files it must be able to read
    reply_cache: Path | None = None  # the one folder that it may write to
    threads: int | None = None  # None: the libraries' default
    gpus: tuple[str, ...] = ()  # indices or UUIDs
    python_arguments: tuple[str, ...] = ()  # run these in one of our tools' environments instead

    def variables(self, runtime: "Runtime") -> dict[str, str]:
        variables = {"MULTIREF_COMPASS_MODEL_CACHE": runtime.visible(str(self.model_cache))}
        variables[NOTICES_VARIABLE] = "1"
        if self.reply_cache:
            variables["MULTIREF_COMPASS_REPLY_CACHE"] = runtime.visible(str(self.reply_cache))
        if self.threads:
            variables["OMP_NUM_THREADS"] = variables["MKL_NUM_THREADS"] = str(self.threads)
        return variables


class Channel(Protocol):
    """The stdin and stdout of a running worker."""

    environment: str  # an id of the image or environment that it runs in

    def write(self, data: bytes) -> None:
        """May block; raises OSError once the worker is gone."""

    def lines(self) -> Iterator[bytes]:
        """Its output, until it ends. A line past MAX_LINE_BYTES comes in pieces."""

    def stop(self) -> str:
        """End the worker, release what it held, and say how it ended. Safe to call again."""


class Runtime(Protocol):
    name: str

    def is_built(self, tool: Tool) -> bool: ...

    def prepare(self, program: Program) -> str:
        """Build what is missing, and return an id of the image or environment."""

    def start(self, launch: Launch) -> Channel:
        """Start a prepared program."""

    def visible(self, path: str) -> str:
        """Where a worker sees a resolved path of the host."""


def describe_exit(status: int | None) -> str:
    if status in (-9, 137):
        return "was killed, most likely for want of memory"
    return "stopped answering" if status is None else f"exited with status {status}"
