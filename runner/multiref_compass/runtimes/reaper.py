"""Removes the workers of a runner that died without warning, even workers that hang.

The runner tells a small child process of each worker. When the pipe between them closes, for
whatever reason, the child removes the workers that are left.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Literal

Kind = Literal["container", "group"]
SECONDS_TO_CLEAR_UP = 30

_telling = threading.RLock()  # the collector may close a scorer at any point
_watched: set[str] = set()


def watch(kind: Kind, name: object) -> None:
    with _telling:
        _watched.add(f"{kind} {name}")
        _tell(f"+ {kind} {name}\n")


def forget(kind: Kind, name: object) -> None:
    with _telling:
        if f"{kind} {name}" in _watched:
            _watched.remove(f"{kind} {name}")
            _tell(f"- {kind} {name}\n")


def dismiss() -> None:
    """Ends the child if it has nothing to watch, for a program that lives on. It comes again."""
    with _telling:
        if not _watched:
            _hang_up()


def _hang_up() -> None:
    if _child.cache_info().currsize and (pipe := _child().stdin):
        pipe.close()
    _child.cache_clear()


def _after_fork() -> None:
    """A fork, such as a data loader, must not hold the pipe open once the runner has died."""
    global _telling
    _telling = threading.RLock()
    _watched.clear()
    _hang_up()


os.register_at_fork(after_in_child=_after_fork)


def _tell(line: str) -> None:
    # If the child is gone, workers that do not hang still end when their stdin closes.
    with contextlib.suppress(BrokenPipeError):
        pipe = _child().stdin
        assert pipe is not None
        pipe.write(line.encode())


@cache
def _child() -> subprocess.Popen[bytes]:
    child = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,  # out of reach of Ctrl-C
    )
    child.wait()  # it forks, and the fork keeps the pipe
    return child


def _reap() -> None:
    alive: dict[str, set[str]] = {"container": set(), "group": set()}
    for line in sys.stdin:
        sign, kind, name = line.split()
        (alive[kind].add if sign == "+" else alive[kind].discard)(name)
    groups = _signalled(map(int, alive["group"]), signal.SIGTERM)
    deadline = time.monotonic() + SECONDS_TO_CLEAR_UP
    try:
        if alive["container"]:
            _remove_containers(alive["container"])
    finally:  # even if the engine is gone
        while (groups := _signalled(groups, 0)) and time.monotonic() < deadline:
            time.sleep(0.1)
        _signalled(groups, signal.SIGKILL)


def _remove_containers(names: set[str]) -> None:
    import docker

    api = docker.from_env().api

    def remove(name: str) -> None:
        with contextlib.suppress(docker.errors.APIError):
            api.stop(name, timeout=SECONDS_TO_CLEAR_UP)  # a judge first keeps its paid replies
        with contextlib.suppress(docker.errors.APIError):
            api.remove_container(name, force=True)

    with ThreadPoolExecutor(len(names)) as threads:
        for pause in (0, 3):  # twice: the engine may still be creating a container
            time.sleep(pause)
            list(threads.map(remove, names))


def _signalled(groups: Iterable[int], number: int) -> list[int]:
    """Those that still exist."""
    reached = []
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            reached.append(group)
    return reached


# It goes on as an orphan, since Ray kills the children of an actor that has lost its node.
if __name__ == "__main__" and os.fork() == 0:
    _reap()
