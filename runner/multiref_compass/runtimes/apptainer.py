"""Runs our images under Apptainer, with no root and no engine."""

import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from metric_tools.store import file_digest
from multiref_compass.console import say
from multiref_compass.locations import cache_root
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.interface import Channel, Launch, StartError
from multiref_compass.runtimes.mounts import HOST, launch_mounts
from multiref_compass.runtimes.process import ProcessChannel
from multiref_compass.toolbox import Program, Tool


class ApptainerRuntime:
    name = "apptainer"

    def __init__(self) -> None:
        if not shutil.which("apptainer"):
            raise StartError("apptainer is not on the PATH")
        self._images: dict[Program, Path] = {}

    def is_built(self, tool: Tool) -> bool:
        return image_file(tool).exists()

    def prepare(self, program: Program) -> str:
        if not isinstance(program, Tool):
            self._images[program] = path = Path(program.name).expanduser().absolute()
            if not path.is_file():
                raise StartError(f"under Apptainer, the image {program.name} must be a .sif file")
            return f"sha256:{file_digest(path)}"
        self._images[program] = path = image_file(program)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.parent / f".{program.name}.lock"):
                if not path.exists():
                    _convert(program, path)
        return path.name

    def start(self, launch: Launch) -> Channel:
        program = launch.program
        options = ["--containall", "--no-eval", "--home", "/tmp", "--pwd", "/"]
        if os.getuid() == 0:  # or the container would have root's capabilities on the host
            options.append("--userns")
        if not program.spec.network:
            options += ["--net", "--network", "none"]
        for folder, writable in launch_mounts(launch):
            options += ["--mount", _mount(folder, writable)]
        variables = launch.variables(self) | {"USER": "tool"}
        if launch.gpus:
            options.append("--nv")
            variables["CUDA_VISIBLE_DEVICES"] = ",".join(launch.gpus)
        image = str(self._images[program])
        command = ["apptainer", "--quiet", "run", *options, image]
        if launch.python_arguments:
            command = ["apptainer", "--quiet", "exec", *options, image, "python"]
        passed = {f"APPTAINERENV_{name}": value for name, value in variables.items()}
        command += launch.python_arguments
        return ProcessChannel(command, os.environ | passed, launch.log, Path(image).name)

    def visible(self, path: str) -> str:
        return HOST + path


def image_file(tool: Tool) -> Path:
    return cache_root() / "images" / f"{tool.name}-{tool.image.partition(':')[2]}.sif"


def _convert(tool: Tool, path: Path) -> None:
    try:
        docker = DockerRuntime()
    except StartError:
        raise StartError(
            f"{path} is missing, and making it needs Docker; on a machine that has Docker, run "
            "`multiref-compass tools export --runtime apptainer`"
        ) from None
    docker.prepare(tool)
    say(f"{tool.name}: converting its image to {path}")
    partial = path.with_name(f".{path.name}")
    quickly = ["--mksquashfs-args", "-Xcompression-level 1"]
    command = ["apptainer", "build", "--force", "--disable-cache", *quickly, str(partial)]
    shown = None if sys.stderr.isatty() else subprocess.PIPE
    source = f"docker-daemon:{tool.image}"
    done = subprocess.run([*command, source], stdout=shown, stderr=shown, text=True, check=False)
    if done.returncode:
        partial.unlink(missing_ok=True)
        cause = (done.stderr or "see its message above").strip().rpartition("\n")[2]
        raise StartError(f"Apptainer cannot convert {tool.image}: {cause}")
    for superseded in path.parent.glob(f"{tool.name}-*.sif"):
        superseded.unlink()
    partial.replace(path)


def _mount(folder: Path, writable: bool) -> str:
    """Apptainer reads a mount as a line of CSV, which lets a path hold commas and colons."""
    fields = ["type=bind", f"source={folder}", f"destination={HOST}{folder}"]
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields if writable else [*fields, "ro"])
    return line.getvalue()
