"""Builds our images through the Docker SDK, and prunes the ones that they supersede."""

import contextlib
import io
import os
import tarfile
from collections import deque

import docker
from docker.errors import APIError, ImageNotFound
from filelock import FileLock

from multiref_compass.backends.programs import Tool
from multiref_compass.console import say
from multiref_compass.locations import cache_root
from multiref_compass.runtimes.interface import StartError

OFFICIAL_BASE = "python:3.11-slim-bookworm"
LOCAL_BASE = "multiref-compass/base"  # what `make base-image` makes where no registry answers


def image_id(client: docker.DockerClient, name: str) -> str | None:
    try:
        return client.images.get(name).id
    except ImageNotFound:
        return None


def pull(client: docker.DockerClient, name: str) -> str:
    if present := image_id(client, name):
        return present
    try:
        return str(client.images.pull(name).id)
    except APIError:
        raise StartError(f"the image {name} is not here and cannot be pulled") from None


def base_image(client: docker.DockerClient) -> str:
    name = os.environ.get("MULTIREF_COMPASS_BASE_IMAGE")
    name = name or (LOCAL_BASE if image_id(client, LOCAL_BASE) else OFFICIAL_BASE)
    try:
        pull(client, name)
    except StartError as error:
        raise StartError(f"{error} (`make base-image` makes a base with no registry)") from None
    return name


def ensure_image(client: docker.DockerClient, tool: Tool) -> str:
    if built := image_id(client, tool.image):
        return built
    cache_root().mkdir(parents=True, exist_ok=True)
    # One build at a time: two at once would each make their own copy of the 7 GB torch layer.
    with FileLock(cache_root() / "docker-build.lock"):
        if not image_id(client, tool.image):
            _build(client, tool)
    image = client.images.get(tool.image)
    repository = tool.image.partition(":")[0]
    image.tag(repository, "latest")
    for other in client.images.list(repository):
        for tag in other.tags:
            if other.id != image.id and tag.startswith(f"{repository}:"):
                with contextlib.suppress(APIError):  # another run still uses it
                    client.images.remove(tag)
    return str(image.id)


def _build(client: docker.DockerClient, tool: Tool) -> None:
    base = base_image(client)
    say(f"{tool.name}: building {tool.image}")
    last_lines: deque[str] = deque(maxlen=6)
    events = client.api.build(
        fileobj=_context(tool),
        custom_context=True,
        dockerfile=f"images/{tool.name}/Dockerfile",
        tag=tool.image,
        buildargs={"BASE": base},
        network_mode="host",  # so that the host's proxy and package mirror work
        rm=True,
        forcerm=True,
        decode=True,
    )
    for event in events:
        text = event.get("stream", "").strip()
        if text.startswith("Step") and " RUN " in text:
            say(f"{tool.name}: {text}")
        if "error" in event:
            raise StartError(f"cannot build {tool.image}: {event['error']} {' '.join(last_lines)}")
        last_lines.append(text)


def _context(tool: Tool) -> io.BytesIO:
    """Fixed owners and modes let a wheel and a checkout share the engine's build cache."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in tool.build_context.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    buffer.seek(0)
    return buffer
