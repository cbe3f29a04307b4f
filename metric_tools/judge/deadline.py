"""The SDKs' HTTP clients, whose timeout bounds a whole exchange.

The library's own timeout bounds each silence, so a server that trickles could hold a call for ever.
"""

import base64
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from typing import Any

import httpx2

from metric_tools.judging.registry import GEMINI, LOOPBACK

CONNECT_SECONDS = 20
MAX_REPLY_BYTES = 32 * 2**20
MAX_FILE_BYTES = 512 * 2**20  # of a batch job's replies
UNREACHABLE = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_OVERDUE = "the reply was not complete in time"


class DeadlineClient(httpx2.Client):
    def __init__(self, seconds: float, *, follow_redirects: bool = False) -> None:
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        hooks = {"request": [_keep_key_at_home]}
        direct = {f"all://[{host}]" if ":" in host else f"all://{host}": None for host in LOOPBACK}
        super().__init__(
            limits=limits, follow_redirects=follow_redirects, event_hooks=hooks, mounts=direct
        )
        self._seconds = seconds

    def send(self, request: httpx2.Request, **settings: Any) -> httpx2.Response:
        """Always reads the whole reply, in a thread that is left behind at the deadline."""
        # A failure to connect must come first, since it means that nothing was sent.
        timeout = httpx2.Timeout(self._seconds, connect=min(CONNECT_SECONDS, self._seconds / 2))
        request.extensions["timeout"] = timeout.as_dict()
        request.extensions["first_origin"] = _origin(request.url)
        settings["stream"] = True
        if _is_download(request):  # it may be served from another path
            settings["follow_redirects"] = True
        most = MAX_FILE_BYTES if _is_download(request) else MAX_REPLY_BYTES
        outcome: Future[httpx2.Response] = Future()
        send, deadline = super().send, time.monotonic() + self._seconds

        def exchange() -> None:
            try:
                with closing(send(request, **settings)) as response:
                    response.stream = _Bounded(response.stream, deadline, most)
                    response.read()
            except Exception as error:  # the caller's to handle
                outcome.set_exception(error)
            else:
                outcome.set_result(response)

        threading.Thread(target=exchange, daemon=True).start()
        try:
            return outcome.result(self._seconds)
        except TimeoutError:
            raise httpx2.ReadTimeout(_OVERDUE, request=request) from None


def _origin(url: httpx2.URL) -> tuple[object, ...]:
    return url.scheme, url.host, url.port


def _keep_key_at_home(request: httpx2.Request) -> None:
    """After a redirect to another server, the library itself drops only `Authorization`."""
    is_elsewhere = request.extensions["first_origin"] != _origin(request.url)
    if is_elsewhere and not GEMINI.is_vendors(str(request.url)):
        request.headers.pop("x-goog-api-key", None)


def _is_download(request: httpx2.Request) -> bool:
    return request.url.path.endswith((":download", "/content"))


class _Bounded(httpx2.SyncByteStream):
    def __init__(self, stream: Any, deadline: float, most_bytes: int) -> None:
        self._stream, self._deadline, self._most_bytes = stream, deadline, most_bytes

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout(_OVERDUE)
            if size > self._most_bytes:
                raise httpx2.ReadError(f"the reply is over {self._most_bytes // 2**20} MiB")
            yield chunk

    def close(self) -> None:
        self._stream.close()


class SplicingClient(DeadlineClient):
    """Keeps inline clips out of the Gemini SDK's JSON encoding.

    The SDK encodes a clip's bytes anew for every call, holding the interpreter's lock for about
    20 ms a megabyte, which would cap the calls a second. So it is given a short stand-in, and this
    swaps in base64 that was made once.
    """

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self._thread = threading.local()

    def stand_in(self, encoded: bytes) -> bytes:
        """Bytes that become the base64 `encoded` in this thread's next generateContent request."""
        token = secrets.token_bytes(24)  # a multiple of 3, so that its base64 has no padding
        vars(self._thread)[base64.urlsafe_b64encode(token).decode()] = encoded
        return token

    def build_request(self, method: str, url: Any, **settings: Any) -> httpx2.Request:
        if str(url).endswith(":generateContent"):
            pending, body = vars(self._thread), settings["content"].encode()
            # From the last to the first, so that no search has to cross a clip.
            while pending:
                token, encoded = pending.popitem()
                body = body.replace(token.encode(), encoded, 1)
            settings["content"] = body
        return super().build_request(method, url, **settings)
