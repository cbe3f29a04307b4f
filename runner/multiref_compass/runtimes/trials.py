"""Tries a small container with a worker's real settings, before a long build relies on them."""

import ipaddress
import os
import socket
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass

from multiref_compass.catalogue.programs import Tool
from multiref_compass.runtimes.docker import DockerRuntime
from multiref_compass.runtimes.interface import Launch, StartError

_USE_THE_GPU = "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0))"
_CONNECT = "import socket; socket.create_connection(('127.0.0.1', {port}), 5)"


def try_container(docker: DockerRuntime, tool: Tool, gpu: str = "", address: str = "") -> None:
    """`gpu` is the UUID of one that its workers get, and `address` a judge's that they call."""

    def failure_of(script: str, *gpus: str) -> str:
        nowhere = Path(os.devnull)
        return docker.failure_of(
            Launch(tool, nowhere, nowhere, gpus=gpus, python_arguments=("-c", script))
        )

    if cause := failure_of("pass"):
        raise StartError(
            f"Docker cannot start a container with our settings ({cause}); if it is Ubuntu's "
            "snap, install Docker from its packages instead"
        )
    if gpu and (cause := failure_of(_USE_THE_GPU, gpu)):
        raise StartError(
            f"a container cannot use the GPU ({cause}); Docker needs the NVIDIA Container Toolkit "
            "for that, and Podman ignores the request. --gpus none does without the GPU"
        )
    host = urlsplit(address).hostname or ""
    if is_loopback(host):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            if failure_of(_CONNECT.format(port=listener.getsockname()[1])):
                raise StartError(
                    f"a container cannot reach {address}; Docker Desktop shares the host's "
                    "loopback only with host networking enabled in its settings, and rootless "
                    "Docker only from Engine 29.5"
                )
    elif tool.spec.network and _proxy_has_a_password(host):
        raise StartError("your proxy's address holds a password, which `docker inspect` would show")


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _proxy_has_a_password(host: str) -> bool:
    proxies = getproxies_environment()
    is_secret = any("@" in proxies.get(scheme, "") for scheme in ("http", "https", "all"))
    return is_secret and not (host and proxy_bypass(host))
