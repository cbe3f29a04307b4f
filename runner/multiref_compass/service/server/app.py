"""The routes."""

import asyncio
import json
import re
import shutil
import uuid
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from metric_tools.contract import explain
from metric_tools.storage.store import file_digest
from multiref_compass.errors import some
from multiref_compass.service.server.guard import Guard, Queue
from multiref_compass.service.server.intake import Sources
from multiref_compass.service.server.limits import Limits
from multiref_compass.service.server.messages import (
    Health,
    Refusal,
    RewardNames,
    ScoreReply,
    ScoreRequest,
)
from multiref_compass.service.server.references import References
from multiref_compass.service.server.rewards import Entry, Rewards

Hash = Annotated[str, fastapi.Path(pattern="^[0-9a-f]{64}$", description="Of the file's bytes.")]

_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "A web page sent it, or it names another host.",
    404: "The service does not have this file.",
    408: "The body stopped coming.",
    409: "The bytes have another hash.",
    413: "The body is larger than `--max-body`.",
    422: "The request has the wrong shape.",
    429: "The queue is full. `Retry-After` has the seconds to wait.",
    507: "The service's disk is full.",
}
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_PART_LENGTHS = re.compile(r"\d{1,12}(,\d{1,12}){0,2}")  # the JSON, a clip and its sound


def make_app(rewards: Rewards, limits: Limits, threads: Executor) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="multiref-compass",
        version=version("multiref-compass"),
        summary="Rewards for generated audio-video, in UniRL's JSON.",
        redoc_url=None,
        static_url="/docs-files",
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call swagger.io
        redirect_slashes=False,
    )
    queue, media = Queue(limits), rewards.scorer.runner.scratch.media
    references = References(media / "references", limits.bytes_at_once)
    app.add_middleware(Guard, limits=limits, queue=queue)
    app.add_exception_handler(RequestValidationError, _misshapen)
    # The guard checks the token. This only shows it on the OpenAPI page.
    secured = [Depends(HTTPBearer(auto_error=False))] if limits.token else []

    def documented(*statuses: int) -> dict[str, Any]:
        refusals = {s: {"model": Refusal, "description": _REFUSALS[s]} for s in (401, *statuses)}
        return {"responses": refusals, "dependencies": secured}

    async def scored(body: ScoreRequest, parts: Sequence[Path] = ()) -> Response:
        loop, sources = asyncio.get_running_loop(), Sources(limits, references, parts)
        with queue.holding(len(body.requests)):
            rows = [loop.run_in_executor(threads, rewards.score, r, sources) for r in body.requests]
            entries = await asyncio.gather(*rows)
        return _json({f.name: [getattr(e, f.name) for e in entries] for f in fields(Entry)})

    @app.get("/health")
    async def health() -> Health:
        return Health()

    @app.get("/rewards", **documented(403))
    async def reward_names() -> RewardNames:
        return RewardNames(rewards=rewards.names)

    @app.post("/score", response_model=ScoreReply, **documented(400, 403, 408, 413, 422, 429))
    async def score(body: ScoreRequest) -> Response:
        """A request that fails has its errors in the reply, and costs the others nothing."""
        return await scored(body)

    @app.post("/score/parts", include_in_schema=False)
    async def score_parts(request: Request) -> Response:
        """For our client: the JSON, and then the files that it names as parts, with no base64."""
        stated = request.headers.get("part-lengths", "")
        if not _PART_LENGTHS.fullmatch(stated):
            raise HTTPException(400, "Part-Lengths must list the bytes of the JSON and each part")
        lengths = list(map(int, stated.split(",")))
        async with _received(request, media, queue, lengths) as (text, *parts):
            try:
                body = ScoreRequest.model_validate_json(text.read_bytes())
            except ValidationError as error:
                raise HTTPException(422, explain(error)[:1000]) from None
            return await scored(body, parts)

    @app.put(
        "/references/{sha256}",
        status_code=204,
        openapi_extra={"requestBody": {"content": _BYTES}},
        **documented(403, 404, 408, 409, 413, 422, 429, 507),
    )
    async def put_reference(sha256: Hash, request: Request) -> None:
        """Requests can then name it as `sha256:HASH`, until the service stops or drops it."""
        async with _received(request, media, queue) as [file]:
            if (found := await asyncio.to_thread(file_digest, file)) != sha256:
                raise HTTPException(409, f"the SHA-256 of these bytes is {found}")
            references.keep(sha256, file)

    @app.head("/references/{sha256}", status_code=204, **documented(403, 404, 422))
    async def has_reference(sha256: Hash) -> None:
        if (file := references.open(sha256)) is None:
            raise HTTPException(404, _REFUSALS[404])
        file.close()

    return app


@asynccontextmanager
async def _received(
    request: Request, media: Path, queue: Queue, lengths: Sequence[int] = ()
) -> AsyncIterator[list[Path]]:
    """The body as files of these lengths, or as one. They last as long as the block."""
    folder = media / uuid.uuid4().hex
    try:
        try:
            folder.mkdir(parents=True)
            async with queue.turn_to_read(sum(lengths)):
                files = await _write(request.stream(), folder, lengths)
        except ClientDisconnect:
            raise HTTPException(400, "the body was cut short") from None
        except OSError as error:
            raise HTTPException(507, f"the service cannot write: {error.strerror}") from None
        yield files
    finally:
        shutil.rmtree(folder, ignore_errors=True)


async def _write(chunks: AsyncIterator[bytes], folder: Path, lengths: Sequence[int]) -> list[Path]:
    """The last file takes all that is left."""
    files = [folder / str(number) for number in range(len(lengths) or 1)]
    rest: bytes | None = b""
    for number, path in enumerate(files):
        with path.open("wb") as file:
            while rest is not None:
                room = len(rest) if path is files[-1] else lengths[number] - file.tell()
                file.write(rest[:room])
                if rest := rest[room:]:
                    break
                rest = await anext(chunks, None)
    if lengths and [path.stat().st_size for path in files] != list(lengths):
        raise HTTPException(400, "the body is not as long as Part-Lengths says")
    return files


def _misshapen(_: Request, error: Exception) -> Response:
    """Without the rejected values, which may be whole clips."""
    assert isinstance(error, RequestValidationError)
    problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return _json({"detail": some(problems, joint="; ")}, 422)


def _json(content: object, status: int = 200) -> Response:
    """In ASCII, since a reason may quote half a character, which UTF-8 cannot hold."""
    return Response(json.dumps(content), status, media_type="application/json")
