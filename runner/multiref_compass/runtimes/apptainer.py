"""Runs our images under Apptainer, with no root and no engine."""

import csv
import io
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from multiref_compass.catalogue.programs import Program, Tool
from multiref_compass.files.digests import FileDigests
from multiref_compass.locations import expanded
from multiref_compass.runtimes.apptainer_images import built_file, ensure_image_file
from multiref_compass.runtimes.interface import Channel, Launch, StartError
from multiref_compass.runtimes.mounts import HOST, launch_mounts
from multiref_compass.runtimes.process import ProcessChannel
from multiref_compass.runtimes.stacks import FOR_A_CPU, Stack


class ApptainerRuntime:
    name = "apptainer"

    def __init__(self, stacks: Sequence[Stack] = FOR_A_CPU) -> None:
        self._stacks = stacks
        if not shutil.which("apptainer"):
            raise StartError("apptainer is not on the PATH")
        self._images: dict[Program, Path] = {}

    def is_built(self, tool: Tool) -> bool:
        return built_file(tool, self._stacks) is not None

    def prepare(self, program: Program) -> str:
        if not isinstance(program, Tool):
            self._images[program] = path = expanded(program.name)
            if not (sha256 := FileDigests().of(str(path))):  # a scorer asks at each call
                raise StartError(f"under Apptainer, the image {program.name} must be a .sif file")
            return f"sha256:{sha256}"
        self._images[program] = path = ensure_image_file(program, self._stacks)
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
        if arguments := launch.python_arguments:
            command = ["apptainer", "--quiet", "exec", *options, image, "python", *arguments]
        passed = {f"APPTAINERENV_{name}": value for name, value in variables.items()}
        # Killed outright, Apptainer would leave its FUSE helper, or the image that it unpacked.
        return ProcessChannel(
            command, os.environ | passed, launch.log, Path(image).name, clears_up=True
        )

    def visible(self, path: str) -> str:
        return HOST + path


def _mount(folder: Path, writable: bool) -> str:
    """Apptainer reads a mount as a line of CSV, which lets a path hold commas and colons."""
    fields = ["type=bind", f"source={folder}", f"destination={HOST}{folder}"]
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields if writable else [*fields, "ro"])
    return line.getvalue()
