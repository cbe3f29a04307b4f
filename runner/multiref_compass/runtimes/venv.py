"""Runs each tool in a virtual environment of its own, in the cache folder."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from metric_tools.judging.registry import OWN_KEY, REMOTE
from multiref_compass.catalogue.programs import Program, Tool, UserCommand, UserImage
from multiref_compass.console import say
from multiref_compass.locations import cache_root
from multiref_compass.runtimes.interface import Channel, Launch, StartError
from multiref_compass.runtimes.process import ProcessChannel
from multiref_compass.runtimes.stacks import FOR_A_CPU, Stack, built_stack, stack_to_build

# These would let the host's Python or a judge SDK's own settings change what a tool does.
_KEYS = (OWN_KEY, *(provider.key_variable for provider in REMOTE.values()))
_WITHHELD = ("PYTHON", "GEMINI_", "GOOGLE_", "OPENAI_", "VGIF_", *filter(None, _KEYS))


class VenvRuntime:
    name = "venv"

    def __init__(self, stacks: Sequence[Stack] = FOR_A_CPU) -> None:
        self._stacks = stacks

    def is_built(self, tool: Tool) -> bool:
        return self._built(tool) is not None

    def prepare(self, program: Program) -> str:
        if isinstance(program, UserImage):
            raise StartError(f"the image {program.name} needs --runtime docker or apptainer")
        if isinstance(program, UserCommand):
            return "host"
        _build_once(_sources(program), lambda folder: _write(program.sources, folder))
        stack = self._built(program) or stack_to_build(program, self._stacks)
        environment = _environment(program, stack)
        _build_once(environment, lambda folder: _install(program, stack, folder))
        return environment.name

    def start(self, launch: Launch) -> Channel:
        program = launch.program
        variables = launch.variables(self) | {"CUDA_VISIBLE_DEVICES": ",".join(launch.gpus)}
        if isinstance(program, UserCommand):
            return ProcessChannel(program.words, os.environ | variables, launch.log, "host")
        assert isinstance(program, Tool)
        if (stack := self._built(program)) is None:
            raise StartError("its environment was deleted during the run; run again")
        environment = _environment(program, stack)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD)}
        variables |= {"PYTHONPATH": str(_sources(program)), "PYTHONNOUSERSITE": "1"}
        arguments = launch.python_arguments or ("-m", "metric_tools", program.name)
        command = [str(environment / "bin/python"), "-P", *arguments]
        return ProcessChannel(command, inherited | variables, launch.log, environment.name)

    def visible(self, path: str) -> str:
        return path

    def _built(self, tool: Tool) -> Stack | None:
        return built_stack(tool, self._stacks, lambda s: _is_complete(_environment(tool, s)))


def _environment(tool: Tool, stack: Stack) -> Path:
    return _place(tool.name, tool.lock_sha256, stack)


def _interpreter(tool: Tool, stack: Stack) -> Path:
    """Environments share it, and the torch for a CPU that it may hold."""
    name = "torch" if tool.has_torch and stack == "cpu" else "python"
    lock = tool.conda_lock if name == "torch" else tool.build_context["images/base/conda.txt"]
    return _place(name, hashlib.sha256(lock).hexdigest(), "conda")


def _place(name: str, sha256: str, kind: str) -> Path:
    system = os.uname()
    if kind == "pypi":
        kind += f"-py{sysconfig.get_python_version()}"
    platform = f"{system.sysname}-{system.machine}".lower()
    return cache_root() / "environments" / f"{name}-{sha256[:12]}-{kind}-{platform}"


def _sources(tool: Tool) -> Path:
    """A copy, as in an image: editing the checkout cannot change a run that is under way."""
    return cache_root() / "sources" / f"{tool.name}-{tool.sources_sha256[:12]}"


def _is_complete(folder: Path) -> bool:
    python = folder / "bin/python"
    has_lost_its_python = python.is_symlink() and not python.exists()
    return (folder / ".complete").exists() and not has_lost_its_python


def _build_once(folder: Path, build: Callable[[Path], None]) -> None:
    if _is_complete(folder):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not _is_complete(folder):
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            (folder / ".complete").touch()


def _write(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _install(tool: Tool, stack: Stack, folder: Path) -> None:
    """From the same files, and by the same installer, as its image."""
    say(f"{tool.name}: installing its environment, once, in {folder}")
    interpreter = _interpreter(tool, stack)
    # On a terminal the installer draws its own progress; elsewhere we keep its last words.
    shown = None if sys.stderr.isatty() else subprocess.PIPE
    with TemporaryDirectory() as context, FileLock(f"{interpreter}.lock"):
        _write(tool.build_context, Path(context))
        words = [stack, "images", tool.name, str(interpreter), str(folder)]
        command = [sys.executable, "-m", "metric_tools.installer", *words]
        done = subprocess.run(command, cwd=context, stderr=shown, text=True, check=False)
    if done.returncode:
        cause = " ".join((done.stderr or "see the message above").split()[-80:])
        raise StartError(f"cannot install the environment of {tool.name}: {cause}")
