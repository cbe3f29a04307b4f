"""The client, with a callable for each trainer."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from . import trainers
from .request import Request
from .results import Result, failure, result_of
from .transport import ScoringError, Transport

TOKEN_VARIABLE = "MULTIREF_COMPASS_TOKEN"
UPLOADS = 4  # of one row's references, which a restart or a full store may drop


class Client:
    """It holds no connection and no token, so it pickles, and threads and forks may share it.

    `metrics` is a list, or a dict of weights in the reward; by default, all that are served.
    `defaults` stand in for the keys that a row leaves out, such as `fps` and `value_range`.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8770",
        metrics: Sequence[str] | Mapping[str, float] = (),
        *,
        on_error: str = "raise",
        patience: float = 300,
        timeout: float = 3600,
        concurrency: int = 8,
        defaults: Mapping[str, Any] | None = None,
    ) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError(f"write url like http://host:8770, and the token in {TOKEN_VARIABLE}")
        if on_error not in ("raise", "none"):
            raise ValueError("on_error is 'raise' or 'none'")
        names = metrics.split(",") if isinstance(metrics, str) else metrics
        self._weights = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names, 1.0)
        if not all(0 <= weight < float("inf") for weight in self._weights.values()):
            raise ValueError("a weight is 0 or more; with 0, the metric is only watched")
        self._url, self._raises, self._concurrency = url, on_error == "raise", concurrency
        self._waits, self._defaults = (patience, timeout), dict(defaults or {})

    def score(self, rows: Iterable[Mapping[str, Any]] | Mapping[str, Any]) -> list[Result]:
        """A result for each row, in their order.

        A row that is ambiguous raises ValueError. A failure raises ScoringError, or with
        `on_error="none"` warns, and gives a result whose reward is None.
        """
        listed = [rows] if isinstance(rows, Mapping) else list(rows)
        transport = Transport(self._url, os.environ.get(TOKEN_VARIABLE, "").strip(), *self._waits)
        threads = ThreadPoolExecutor(self._concurrency)
        try:
            calls = [threads.submit(self._one, transport, *each) for each in enumerate(listed, 1)]
            return [call.result() for call in calls]
        finally:
            transport.cancelled.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def verl_omni(
        self,
        data_source: Any = None,
        solution_image: Any = None,
        ground_truth: Any = None,
        extra_info: Mapping[str, Any] | None = None,
        **_: Any,
    ) -> dict[str, float | None]:
        """verl-omni's `compute_score`."""
        row = trainers.verl_omni_row(solution_image, ground_truth, extra_info or {})
        return {"score": self.score(row)[0].reward}

    def flow_factory(
        self,
        prompt: Sequence[str],
        image: Any = None,
        video: Any = None,
        audio: Any = None,
        condition_images: Any = None,
        condition_videos: Any = None,
        **columns: Any,
    ) -> list[float | None]:
        """Flow-Factory's reward. Each argument has an entry for each clip."""
        given = {"prompt": prompt, "video": video, "audio": audio}
        given.update(reference_images=condition_images, reference_videos=condition_videos)
        return self._rewards({**columns, **{k: v for k, v in given.items() if v is not None}})

    def trl(self, prompts: Sequence[Any], completions: Any, **columns: Any) -> list[float | None]:
        """TRL's reward function. A completion is a clip, or a row; other columns join the rows."""
        has_sound = columns.pop("audio", None) is not None
        if has_sound and not all(isinstance(each, Mapping) for each in completions):
            raise ValueError(
                "the column audio is the data set's sound, and not the generated one; give each "
                "completion as {'video': ..., 'audio': ...}, or name the column reference_audio"
            )
        return self._rewards({**columns, "prompt": prompts, "video": completions})

    def _rewards(self, columns: Mapping[str, Any]) -> list[float | None]:
        return [result.reward for result in self.score(trainers.rows_of(columns))]

    def _one(self, transport: Transport, number: int, row: Mapping[str, Any]) -> Result:
        if not isinstance(row, Mapping):
            raise ValueError(f"row {number} is no dict; give one like {{'video': frames}}")
        row = {**self._defaults, **row}
        try:
            request = Request(row, list(self._weights))
        except ValueError as error:
            raise ValueError(f"row {number}: {error}") from None
        try:
            result = result_of(_send(transport, request), self._weights, request.names)
        except ScoringError as error:
            result = failure(str(error), request.names)
        if result.error and self._raises:
            raise ScoringError(f"row {number}: {result.error}")
        if result.error:
            warnings.warn(f"a clip has no reward: {result.error}", stacklevel=1)
        return result


def _send(transport: Transport, request: Request) -> Any:
    for _ in range(UPLOADS):
        for sha256, file in request.references.items():
            if transport.request("HEAD", f"/references/{sha256}") is None:
                transport.request("PUT", f"/references/{sha256}", file.chunks)
        body = transport.request("POST", "/score/parts", request.chunks, request.headers)
        try:
            reply = json.loads(body or b"")
            errors = list(reply["errors"][0].values())
        except (ValueError, LookupError, TypeError):
            raise ScoringError("the reply is not that of multiref-compass serve") from None
        if not any(error.startswith("unknown_reference") for error in errors):
            break
    return reply
