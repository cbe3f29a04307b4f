"""The judged tasks, answered by Gemini or by an OpenAI-compatible server."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field, HttpUrl

from metric_tools.contract import Code, Request, Unscored
from metric_tools.judge import keys
from metric_tools.judge.remote import Connection
from metric_tools.judging.provider import Provider
from metric_tools.protocols.live_check import live_check
from metric_tools.protocols.tasks import TASKS, JudgeOptions, Task, service_tasks
from metric_tools.serving.serve import Service
from metric_tools.storage.memo import memoised

DEFAULT_JUDGES = {"pro": "gemini:gemini-3.1-pro-preview", "flash": "gemini:gemini-3.8-flash"}
REMOTE_TASKS = TASKS | {"live_check": Task(live_check, "pro")}
MAX_IN_FLIGHT = 256  # the runner sets the real limit
LONGEST_TIMEOUT = 7 * 86_400  # seconds; more means never, and would overflow a socket's clock


class RemoteOptions(JudgeOptions):
    judge: str | None = Field(None, pattern=r"^(gemini|openai):\S+$")
    base_url: HttpUrl | None = None
    location: str = Field("global", pattern=r"^[a-z0-9-]+$")  # Vertex's
    fps: float = Field(4, gt=0, le=24)
    max_images: int | None = Field(None, ge=1)
    hears: bool | None = None  # None: Gemini does, an OpenAI-compatible model does not
    timeout: float = Field(300, gt=0)  # seconds a call
    tier: Literal["standard", "flex", "batch"] = "standard"
    checks_context: Literal[True] = (
        True  # of Ollama; it always does, and this only marks a cache key
    )


def judge_of(task: str, options: RemoteOptions) -> tuple[str, Connection]:
    """The kind of provider, and a connection to it that holds no secret yet."""
    kind, model = (options.judge or DEFAULT_JUDGES[REMOTE_TASKS[task].tier]).split(":", 1)
    return kind, Connection(
        model=model,
        base_url=str(options.base_url or "").rstrip("/"),
        location=options.location,
        fps=options.fps,
        max_images=options.max_images,
        hears=kind == "gemini" if options.hears is None else options.hears,
        timeout=min(options.timeout, LONGEST_TIMEOUT),
        tier=options.tier,
        waits_out_overload=task != "live_check",  # someone is watching it
    )


def provider_for(_: None, request: Request, options: RemoteOptions) -> Provider:
    kind, connection = judge_of(request.task, options)
    given = {name: value.strip() for name, value in request.secrets.items() if value.strip()}
    secrets = given or _secrets_from_environment(kind, connection.base_url)
    keyed = replace(
        connection,
        api_key=secrets.get("api_key", ""),
        bearer=secrets.get("bearer", ""),
        service_account=secrets.get("service_account", ""),
    )
    return _provider(kind, keyed)


@memoised(32)
def _provider(kind: str, connection: Connection) -> Provider:
    # Each SDK takes about a second to import, and most runs need one of them.
    if kind == "gemini":
        from metric_tools.judge.gemini_batch import GeminiBatch

        return GeminiBatch(connection)
    from metric_tools.judge.openai_batch import OpenAIBatch

    return OpenAIBatch(connection)


def _secrets_from_environment(kind: str, base_url: str) -> dict[str, str]:
    name = keys.secret_variable(kind, base_url)
    if name not in keys.ACCOUNT_FILES:
        return {"api_key": os.environ.get(name, "").strip()}
    try:
        return {"service_account": Path(os.environ[name]).read_text(encoding="utf-8")}
    except (OSError, UnicodeError):
        raise Unscored(Code.CREDENTIALS, f"the file that {name} names cannot be read") from None


service = Service(
    name="judge",
    options=RemoteOptions,
    load=lambda _: None,
    tasks=service_tasks(provider_for, tasks=REMOTE_TASKS),
    max_in_flight=MAX_IN_FLIGHT,
    drains=True,
)
