"""Converts our Docker images to Apptainer's files."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock

from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import say
from multiref_compass.locations import cache_root
from multiref_compass.runtimes import reaper
from multiref_compass.runtimes.docker import ENGINE_ERRORS, DockerRuntime, watched_name
from multiref_compass.runtimes.interface import StartError
from multiref_compass.runtimes.stacks import Stack, built_stack, image_name

_OCI = "application/vnd.oci.image"


def built_file(tool: Tool, stacks: Sequence[Stack]) -> Path | None:
    stack = built_stack(tool, stacks, lambda each: _file_of(image_name(tool, each)).exists())
    return _file_of(image_name(tool, stack)) if stack else None


def ensure_image_file(tool: Tool, stacks: Sequence[Stack]) -> Path:
    if built := built_file(tool, stacks):
        return built
    folder = _file_of(tool.image).parent
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f".{tool.name}.lock"):
        return built_file(tool, stacks) or _convert(tool, stacks)


def _file_of(image: str) -> Path:
    return cache_root() / "images" / f"{image.rpartition('/')[2].replace(':', '-')}.sif"


def _convert(tool: Tool, stacks: Sequence[Stack]) -> Path:
    try:
        docker = DockerRuntime(stacks)
    except StartError:
        raise StartError(
            f"{_file_of(tool.image).parent} has no {stacks[0]} image of {tool.name}, and making "
            "one needs Docker; on a machine that has Docker, run "
            "`multiref-compass tools export --runtime apptainer`"
        ) from None
    docker.prepare(tool)
    image = docker.image_of(tool)
    path = _file_of(image)
    say(f"{tool.name}: converting its image to {path}")
    with TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        layout, partial = Path(scratch, "layout"), Path(scratch, path.name)
        try:
            _write_layout(docker, image, layout)
        except ENGINE_ERRORS as error:
            raise StartError(f"Docker cannot export {image}: {error}") from None
        quickly = ["--mksquashfs-args", "-Xcompression-level 1"]
        command = ["apptainer", "build", "--disable-cache", *quickly, path.name, "oci:layout"]
        shown = None if sys.stderr.isatty() else subprocess.PIPE
        done = subprocess.run(
            command, cwd=scratch, stdout=shown, stderr=shown, text=True, check=False
        )
        if done.returncode:
            cause = (done.stderr or "see its message above").strip().rpartition("\n")[2]
            raise StartError(f"Apptainer cannot convert {image}: {cause}")
        for other in path.parent.glob(f"{tool.name}-*.sif"):
            if not other.name.startswith(_file_of(tool.image).stem):  # superseded
                other.unlink()
        return partial.replace(path)


def _write_layout(docker: DockerRuntime, image: str, layout: Path) -> None:
    """The image as an OCI layout of one plain layer.

    Apptainer can read from the engine itself, but then spends most of its time on compressing each
    layer, only to unpack it again.
    """
    facts, name = docker.client.images.get(image).attrs, watched_name()
    container = docker.client.containers.create(image, name=name)
    try:
        layer = _add_blob(layout, "layer.v1.tar", container.export())
    finally:
        container.remove()
        reaper.forget("container", name)
    config = {
        "architecture": facts["Architecture"],
        "os": facts["Os"],
        "config": {key: facts["Config"][key] for key in ("Env", "Entrypoint")},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    manifest = {
        "schemaVersion": 2,
        "config": _add_blob(layout, "config.v1+json", [json.dumps(config).encode()]),
        "layers": [layer],
    }
    listed = _add_blob(layout, "manifest.v1+json", [json.dumps(manifest).encode()])
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [listed]}))
    (layout / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))


def _add_blob(layout: Path, kind: str, chunks: Iterable[Any]) -> dict[str, Any]:
    """Returns its descriptor."""
    folder, sha256 = layout / "blobs/sha256", hashlib.sha256()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "new").open("wb") as file:
        for chunk in chunks:
            sha256.update(chunk)
            file.write(chunk)
        size = file.tell()
    (folder / "new").rename(folder / sha256.hexdigest())
    return {"mediaType": f"{_OCI}.{kind}", "digest": f"sha256:{sha256.hexdigest()}", "size": size}
