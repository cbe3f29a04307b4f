"""Starts the service, keeps its cache within its limit, and stops it."""

import math
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import uvicorn

from multiref_compass.errors import InputError
from multiref_compass.planning import pruning
from multiref_compass.service.server.app import make_app
from multiref_compass.service.server.guard import TOKEN_VARIABLE, is_loopback
from multiref_compass.service.server.limits import Limits
from multiref_compass.service.server.rewards import Rewards

SHORTEST_TOKEN = 16
PRUNING_SHARE, PRUNING_SECONDS = 0.01, 5  # of the time, at most; and the shortest pause


class Service(NamedTuple):
    url: str
    rewards: list[str]
    server: uvicorn.Server
    listener: socket.socket

    def run(self) -> None:
        """Until a signal comes, and then until the calls under way are answered."""
        self.server.run([self.listener])


@contextmanager
def service(
    host: str,
    port: int,
    allow_path: Sequence[Path],
    max_body: int,
    max_queue: int,
    cache_limit: int,
    **options: Any,
) -> Iterator[Service]:
    """`options` are a scorer's."""
    folders = tuple(folder.resolve() for folder in allow_path)
    limits = Limits(max_body, max_queue, folders, _token(host))
    # Pruning a cache that runs share would cost them their results.
    options["result_cache"] = options.get("result_cache") or pruning.service_cache()
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(host, port))
        threads = stack.enter_context(ThreadPoolExecutor(limits.max_queue))
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        rewards = Rewards(options)
        stack.callback(rewards.scorer.close)
        settings, stopped = rewards.scorer.job.settings, threading.Event()
        stack.callback(stopped.set)
        pruner = (settings.result_cache, cache_limit, stopped)
        threading.Thread(target=_keep_pruned, args=pruner, daemon=True).start()
        wait = settings.stop_wait
        config = uvicorn.Config(
            make_app(rewards, limits, threads),
            lifespan="off",
            ws="none",
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=None if wait is None else math.ceil(wait),
        )
        listener.listen(config.backlog)
        shown = f"[{host}]" if ":" in host else host
        url = f"http://{shown}:{listener.getsockname()[1]}"
        yield Service(url, rewards.names, uvicorn.Server(config), listener)


def _token(host: str) -> str:
    """It leaves the environment, so that no worker inherits it."""
    token = os.environ.pop(TOKEN_VARIABLE, "").strip()
    cure = f"set {TOKEN_VARIABLE} to a secret, such as one from `openssl rand -hex 32`"
    if not (token or is_loopback(host)):
        raise InputError(f"other machines can reach --host '{host}', so it needs a token; {cure}")
    if token and not (len(token) >= SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise InputError(f"a token needs {SHORTEST_TOKEN} or more ASCII characters; {cure}")
    return token


def _bound(host: str, port: int) -> socket.socket:
    """Before any weights are fetched, so that a port that is taken is said at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # so a restart need not wait
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        cure = "choose another --host or --port"
        raise InputError(f"cannot listen on {host}:{port} ({error.strerror}); {cure}") from None
    return listener


def _keep_pruned(cache: Path, limit: int, stopped: threading.Event) -> None:
    pause = 0.0
    while not stopped.wait(pause):
        started = time.thread_time()
        pruning.prune(pruning.parts_of_a_service(cache), limit)
        pause = max(PRUNING_SECONDS, (time.thread_time() - started) / PRUNING_SHARE)
