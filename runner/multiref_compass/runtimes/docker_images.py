"""Builds our images through the Docker SDK, and prunes the ones that they supersede."""

import contextlib
import io
import os
import tarfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import docker
import socks
from docker.errors import APIError, ImageNotFound
from filelock import FileLock

from metric_tools.installer.mirror import network_variables
from multiref_compass.catalogue.programs import Tool
from multiref_compass.console import say
from multiref_compass.locations import cache_root
from multiref_compass.runtimes.interface import StartError
from multiref_compass.runtimes.stacks import Stack, built_stack, image_name, stack_to_build

OFFICIAL_BASE = "python:3.11-slim-bookworm"
LOCAL_BASE = "multiref-compass/base"  # what `make base-image` makes where no registry answers
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
PROXY_VARIABLES = (*_PROXIES, *map(str.lower, _PROXIES))
_MIRROR_ARGUMENTS = {  # of the Dockerfiles, by the variable that holds each here
    "UV_INDEX_URL": "PIP_INDEX_URL",
    "UV_DEFAULT_INDEX": "PIP_INDEX_URL",
    "UV_INDEX": "PIP_EXTRA_INDEX_URL",
    "UV_INSECURE_HOST": "PIP_TRUSTED_HOST",
    "CONDA_CHANNEL_ALIAS": "CONDA_CHANNEL_ALIAS",
}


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
    """By its registry's digest, or by its id if it has none, since a tag moves."""
    name = os.environ.get("MULTIREF_COMPASS_BASE_IMAGE")
    name = name or (LOCAL_BASE if image_id(client, LOCAL_BASE) else OFFICIAL_BASE)
    try:
        present = pull(client, name)
    except StartError as error:
        raise StartError(f"{error} (`make base-image` makes a base with no registry)") from None
    digests = [] if name == LOCAL_BASE else client.images.get(present).attrs["RepoDigests"]
    return str(digests[0]) if digests else present


def built_image(client: docker.DockerClient, tool: Tool, stacks: Sequence[Stack]) -> str | None:
    stack = built_stack(tool, stacks, lambda each: image_id(client, image_name(tool, each)))
    return image_name(tool, stack) if stack else None


def ensure_image(client: docker.DockerClient, tool: Tool, stacks: Sequence[Stack]) -> str:
    """Returns its name."""
    if not (name := built_image(client, tool, stacks)):
        cache_root().mkdir(parents=True, exist_ok=True)
        # One build at a time: two at once would each make their own copy of the torch layer.
        with FileLock(cache_root() / "docker-build.lock"):
            name = built_image(client, tool, stacks)
            name = name or _build(client, tool, stack_to_build(tool, stacks))
    repository = name.partition(":")[0]
    client.images.get(name).tag(repository, "latest")
    for other in client.images.list(repository):
        for tag in other.tags:
            is_current = tag.startswith(tool.image) or tag.endswith((":latest", ":cuda"))
            if tag.startswith(f"{repository}:") and not is_current:
                with contextlib.suppress(APIError):  # another run still uses it
                    client.images.remove(tag)
    return name


def network_arguments() -> dict[str, str]:
    """Docker keeps a proxy out of an image's history, but no other argument."""
    variables = network_variables()
    mirrors = {to: variables[name] for name, to in _MIRROR_ARGUMENTS.items() if name in variables}
    if any("@" in address for address in mirrors.values()):
        raise StartError(
            "your package mirror's address holds a password, which an image would keep"
        )
    return mirrors | {name: variables[name] for name in PROXY_VARIABLES if name in variables}


def _build(client: docker.DockerClient, tool: Tool, stack: Stack) -> str:
    name = image_name(tool, stack)
    arguments = network_arguments() | {"BASE": base_image(client), "STACK": stack}
    say(f"{tool.name}: building {name}")
    last_lines: deque[str] = deque(maxlen=6)
    events = client.api.build(
        fileobj=_context(tool),
        custom_context=True,
        dockerfile=f"images/{tool.name}/Dockerfile",
        tag=name,
        buildargs=arguments,
        network_mode="host",  # for a proxy or a mirror on the host's loopback
        rm=True,
        forcerm=True,
        decode=True,
    )
    for event in events:
        text = event.get("stream", "").strip()
        if text.startswith("Step") and " RUN " in text:
            say(f"{tool.name}: {text.partition(' : ')[0].lower()}")
        if "error" in event:
            raise StartError(f"cannot build {name}: {event['error']} {' '.join(last_lines)}")
        last_lines.append(text)
    return name


def _context(tool: Tool) -> io.BytesIO:
    """Fixed owners and modes let a wheel and a checkout share the engine's build cache."""
    # The base's pip cannot pass a SOCKS proxy without this module, not even to fetch it.
    files = tool.build_context | {"images/installer/socks.py": Path(socks.__file__).read_bytes()}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    buffer.seek(0)
    return buffer
