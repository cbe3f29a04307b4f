"""Decides from a request's headers, before its body is read, whether it is served."""

import asyncio
import hmac
import ipaddress
import math
import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from multiref_compass.service.server.limits import Limits

TOKEN_VARIABLE = "MULTIREF_COMPASS_TOKEN"
STALL_SECONDS = 60  # for which a body may stop coming, while it holds its place in the queue
LONGEST_WAIT = 30  # seconds, in Retry-After
LARGE_BODY, TURN_SECONDS = 2**23, 0.5  # from this size, a body waits so long for the earlier ones
# They tell nothing about this service, and a browser or a container's health check has no token.
_OPEN = re.compile(r"/health|/docs|/openapi\.json|/docs-files/[\w.-]+")
_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    """No other name is trusted: a web page can make its own name lead to 127.0.0.1."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Queue:
    """Counts the clips and the bytes that have been let in. Only the event loop touches it."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._clips = self._bytes = 0
        self._seconds = 0.0  # that the last call took
        self._turn = asyncio.Lock()

    def require_room(self, clips: int, size: int = 0) -> None:
        """A call that is larger than the whole queue has room when that is empty."""
        has_places = not (clips and self._clips) or self._clips + clips <= self._limits.max_queue
        if not has_places or self._bytes + size > self._limits.bytes_at_once:
            wait = min(LONGEST_WAIT, max(1, math.ceil(self._seconds / 4)))
            detail = f"the queue is full; try again in {wait} s"
            raise HTTPException(429, detail, {"Retry-After": str(wait)})

    @contextmanager
    def holding(self, clips: int, size: int = 0) -> Iterator[None]:
        self.require_room(clips, size)
        self._clips, self._bytes = self._clips + clips, self._bytes + size
        started = time.monotonic()
        try:
            yield
        finally:
            self._clips, self._bytes = self._clips - clips, self._bytes - size
            if clips:
                self._seconds = time.monotonic() - started

    @asynccontextmanager
    async def turn_to_read(self, size: int) -> AsyncIterator[None]:
        """Read side by side, all clips of a burst would reach the workers as late as the last."""
        has_turn = False
        if size >= LARGE_BODY:
            with suppress(TimeoutError):  # a slow sender must not hold up the others
                async with asyncio.timeout(TURN_SECONDS):
                    has_turn = await self._turn.acquire()
        try:
            yield
        finally:
            if has_turn:
                self._turn.release()


class Guard:
    def __init__(self, app: ASGIApp, limits: Limits, queue: Queue) -> None:
        self._app, self._limits, self._queue = app, limits, queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            self._require_no_web_page(headers)
            if self._limits.token and not _OPEN.fullmatch(scope["path"]):
                self._require_token(headers)
            size = self._size(headers) if scope["method"] in ("POST", "PUT") else 0
            self._queue.require_room(clips=int(scope["method"] == "POST"), size=size)
        except HTTPException as refusal:
            reply = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await reply(scope, receive, send)
        with self._queue.holding(clips=0, size=size):
            await self._app(scope, self._bounded(receive), send)
        return None

    def _require_no_web_page(self, headers: Headers) -> None:
        host = headers.get("host", "")
        name = found[1] or found[2] if (found := _HOST.fullmatch(host)) else ""
        if not (self._limits.token or is_loopback(name)):
            cure = f"call it as localhost, or start it with {TOKEN_VARIABLE}"
            raise HTTPException(403, f"this service answers under no other name; {cure}")
        is_own_page = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        if not is_own_page or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise HTTPException(403, "a page of another site may not call this service")

    def _require_token(self, headers: Headers) -> None:
        kind, _, token = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(token.strip().encode(), self._limits.token.encode())
        if not (is_right and kind.lower() == "bearer"):
            detail = f"the token is missing or wrong; set {TOKEN_VARIABLE} as the service has it"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    def _size(self, headers: Headers) -> int:
        """A body that comes in chunks states none, and so counts as the largest."""
        if "transfer-encoding" in headers:
            return self._limits.max_body
        if (size := int(headers.get("content-length", 0))) > self._limits.max_body:
            raise self._too_large()
        return size

    def _bounded(self, receive: Receive) -> Receive:
        size, is_whole = 0, False

        async def bounded() -> Message:
            nonlocal size, is_whole
            try:
                async with asyncio.timeout(None if is_whole else STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"the body stalled for {STALL_SECONDS} s") from None
            size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
            if size > self._limits.max_body:
                raise self._too_large()
            return message

        return bounded

    def _too_large(self) -> HTTPException:
        cure = "send fewer clips a call, or raise --max-body"
        return HTTPException(413, f"the body is over {self._limits.max_body:,} bytes; {cure}")
