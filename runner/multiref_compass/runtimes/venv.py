"""Runs each tool in a uv environment of its own, in the cache folder."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from multiref_compass.backends.programs import Program, Tool, UserCommand, UserImage
from multiref_compass.console import say
from multiref_compass.locations import cache_root
from multiref_compass.runtimes.interface import Channel, Launch, StartError
from multiref_compass.runtimes.process import ProcessChannel

# These would let the host's Python or a judge SDK's own settings change what a tool does.
_WITHHELD = ("PYTHON", "GEMINI_", "GOOGLE_", "OPENAI_", "VGIF_")
NEWEST_PYTHON = (3, 14)  # the locked torch and numpy have no wheels for a later one
IMAGE_PYTHON = "3.11"


class VenvRuntime:
    name = "venv"

    def is_built(self, tool: Tool) -> bool:
        return _is_complete(_environment(tool))

    def prepare(self, program: Program) -> str:
        if isinstance(program, UserImage):
            raise StartError(f"the image {program.name} needs --runtime docker or apptainer")
        if isinstance(program, UserCommand):
            return "host"
        _build_once(_sources(program), lambda folder: _copy_sources(program, folder))
        _build_once(_environment(program), lambda folder: _install(program, folder))
        return _environment(program).name

    def start(self, launch: Launch) -> Channel:
        program = launch.program
        variables = launch.variables(self) | {"CUDA_VISIBLE_DEVICES": ",".join(launch.gpus)}
        if isinstance(program, UserCommand):
            return ProcessChannel(program.words, os.environ | variables, launch.log, "host")
        assert isinstance(program, Tool)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD)}
        variables["PYTHONPATH"] = str(_sources(program))
        command = [str(_environment(program) / "bin/python"), "-P", *launch.arguments(program)]
        return ProcessChannel(
            command, inherited | variables, launch.log, _environment(program).name
        )

    def visible(self, path: str) -> str:
        return path


def substitute_python() -> str | None:
    """The version that uv must find or download, where the runner's own is too new."""
    own = tuple(map(int, sysconfig.get_python_version().split(".")))
    return IMAGE_PYTHON if own > NEWEST_PYTHON else None


def _environment(tool: Tool) -> Path:
    platform = (
        f"py{substitute_python() or sysconfig.get_python_version()}-{sysconfig.get_platform()}"
    )
    return cache_root() / "environments" / f"{tool.name}-{tool.lock_sha256[:12]}-{platform}"


def _sources(tool: Tool) -> Path:
    """A copy, as in an image: editing the checkout cannot change a run that is under way."""
    return cache_root() / "sources" / f"{tool.name}-{tool.sources_sha256[:12]}"


def _is_complete(folder: Path) -> bool:
    return (folder / ".complete").exists()


def _build_once(folder: Path, build: Callable[[Path], None]) -> None:
    if _is_complete(folder):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not _is_complete(folder):
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            (folder / ".complete").touch()


def _copy_sources(tool: Tool, folder: Path) -> None:
    for name, content in tool.sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _install(tool: Tool, folder: Path) -> None:
    say(f"{tool.name}: installing its environment, once, in {folder}")
    uv = [find_uv_bin(), "--no-config"]
    python = str(folder / "bin/python")
    for arguments in (
        ["venv", "--quiet", "--python", substitute_python() or sys.executable, str(folder)],
        ["pip", "sync", "--require-hashes", "--python", python, "-"],
    ):
        # On a terminal uv draws its own progress; elsewhere its output is kept for a failure.
        shown = None if sys.stderr.isatty() else subprocess.PIPE
        done = subprocess.run(
            [*uv, *arguments], input=tool.lock.decode(), stderr=shown, text=True, check=False
        )
        if done.returncode:
            cause = " ".join((done.stderr or "see uv's message above").split()[-80:])
            if other := substitute_python():
                cause += f" (the runner's Python is too new for the tools, so they need {other})"
            raise StartError(f"cannot install the environment of {tool.name}: {cause}")
