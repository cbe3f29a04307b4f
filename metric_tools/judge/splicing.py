"""Keeps inline clips out of the Gemini SDK's JSON encoding.

The SDK encodes a clip's bytes anew for every call, holding the interpreter's lock for about 20 ms
a megabyte, which would cap the calls a second. So it is given a short stand-in, and the HTTP
client swaps in base64 that was made once.
"""

import base64
import secrets
import threading
from typing import Any

import httpx2

from metric_tools.judge.deadline import DeadlineClient


class SplicingClient(DeadlineClient):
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
