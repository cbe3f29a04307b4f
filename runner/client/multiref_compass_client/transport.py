"""Sends requests, and waits out a full queue or a restart.

It uses no proxy and follows no redirect, so the token goes only to the address that was given.
"""

from __future__ import annotations

import json
import random
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ssl import SSLCertVerificationError
from urllib.parse import urlsplit

CONNECT_SECONDS = 10
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0
QUEUE_IS_FULL = 429
PASSING = (408, 500, 502, 503, 504)  # as a service that is stopping, or its proxy, answers


class ScoringError(Exception):
    """There is no reward, through no fault of the generator."""


class Transport:
    """For one call of the client. Its threads wait out one outage together."""

    def __init__(self, url: str, token: str, patience: float, timeout: float) -> None:
        self._url, self._patience, self._timeout = url, patience, timeout
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._down_since: float | None = None
        self.cancelled = threading.Event()

    def request(
        self,
        method: str,
        path: str,
        chunks: Sequence[bytes | memoryview] = (),
        headers: Mapping[str, str] | None = None,
    ) -> bytes | None:
        """The reply's body; None if a HEAD was refused, since only another method is told why."""
        deadline, pause = time.monotonic() + self._timeout, FIRST_PAUSE
        while not self.cancelled.is_set():
            try:
                status, body, wait = self._once(method, path, chunks, headers or {}, deadline)
                cause = f"HTTP {status}: {_detail(body)}"
            except SSLCertVerificationError as error:
                raise ScoringError(f"{self._url}: {error}") from None
            except (OSError, HTTPException) as error:
                status, cause = 0, str(error) or type(error).__name__
            now = time.monotonic()
            if status and status not in PASSING:
                self._down_since = None
                if status < 300:
                    return body
                if status != QUEUE_IS_FULL:
                    if method == "HEAD":
                        return None
                    raise ScoringError(f"{self._url} refused the request ({cause})")
            else:
                since = self._down_since = self._down_since or now
                if now - since >= self._patience:
                    raise ScoringError(f"{self._url} was down for {now - since:.0f} s ({cause})")
                wait, pause = pause, min(2 * pause, LONGEST_PAUSE)
            if now + wait >= deadline:
                raise ScoringError(f"{self._url} gave no score in {self._timeout:g} s ({cause})")
            # The system's generator, since a trainer's seeded one must not move.
            self.cancelled.wait(wait * random.SystemRandom().uniform(1, 1.5))
        raise ScoringError("the call was given up")

    def _once(
        self,
        method: str,
        path: str,
        chunks: Sequence[bytes | memoryview],
        headers: Mapping[str, str],
        deadline: float,
    ) -> tuple[int, bytes, float]:
        """The status, the body, and the seconds that the service asks us to wait."""
        url = urlsplit(self._url)
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        sent = {**self._headers, **headers, "Content-Length": str(sum(map(len, chunks)))}
        with closing(kind(url.netloc, timeout=CONNECT_SECONDS)) as connection:
            connection.connect()
            connection.sock.settimeout(max(0.01, deadline - time.monotonic()))
            with suppress(BrokenPipeError, ConnectionResetError):  # a refusal may have come first
                connection.request(method, url.path.rstrip("/") + path, iter(chunks), sent)
            reply = connection.getresponse()
            wait = reply.getheader("Retry-After", "")
            return reply.status, reply.read(), float(wait) if wait.isdigit() else 1.0


def _detail(body: bytes) -> str:
    try:
        return str(json.loads(body)["detail"])
    except (ValueError, KeyError, TypeError):
        return body[:200].decode(errors="replace")
