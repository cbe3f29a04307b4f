"""The loop that every tool runs: read requests, answer each, live on whatever happens."""

import os
import platform
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Generic, TypeVar
from weakref import WeakValueDictionary

import av
from pydantic import BaseModel, Field

from metric_tools import contract
from metric_tools.contract import Code, Notice, Options, Request, Response, Unscored, validated
from metric_tools.media.joining import ClipParts, join
from metric_tools.media.timeline import MAX_FPS
from metric_tools.serving import notices
from metric_tools.serving.framing import Malformed, messages
from metric_tools.serving.spec import tool_spec

Model = TypeVar("Model")
ToolOptions = TypeVar("ToolOptions", bound=Options)


@cache
def claim_stdout() -> BinaryIO:
    """Libraries print, so descriptor 1 becomes a second stderr. Only responses use the real one."""
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return channel


@dataclass
class Service(Generic[Model, ToolOptions]):
    """A tool, as its entry module declares it under the name `service`."""

    name: str  # its folder
    options: type[ToolOptions]
    # Called once for each choice of `models` and `device`, so it must read no other option.
    # `models` arrives complete, and the result names its `device` unless that is the CPU.
    load: Callable[[ToolOptions], Model]
    tasks: Mapping[str, Callable[[Model, Request, ToolOptions], Response]]
    quote: Callable[[Request, ToolOptions], contract.TaskQuote] | None = None
    max_in_flight: int = 1  # above 1, tasks run in threads
    drains: bool = False  # its tasks heed `notices.draining`

    _loaded: dict[object, Model] = field(default_factory=dict, init=False)
    _loading: threading.Lock = field(default_factory=threading.Lock, init=False)

    def serve(self) -> None:
        """Answer the requests on stdin until it closes."""
        channel, writing = claim_stdout(), threading.Lock()
        has_runner = bool(os.environ.get(contract.NOTICES_VARIABLE))
        if self.drains and has_runner:
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                signal.signal(number, _end_if_idle)

        def write(line: bytes) -> None:
            with writing:
                try:
                    channel.write(line + b"\n")
                    channel.flush()
                except BrokenPipeError:
                    if not self.drains:
                        os._exit(1)  # nobody is left to answer
                    notices.draining.set()  # the calls in flight still reach the reply cache

        listeners: WeakValueDictionary[str, notices.Listener] = WeakValueDictionary()

        def respond(message: Any) -> None:
            if has_runner:
                runner = listeners[str(_field(message, "id"))] = notices.Listener(
                    lambda notice: write(_encode(notice, message)),
                    metered=_field(message, "metered") is True,
                    deferrable=_field(message, "deferrable") is True,
                )
                notices.listener.set(runner)
            with notices.activity.changed(1), suppress(notices.Deferred):
                write(self._response_line(message))

        with ThreadPoolExecutor(self.max_in_flight) as threads:
            for message in messages(sys.stdin.buffer):
                if self.drains and message == {"task": contract.DRAIN}:
                    notices.draining.set()
                elif self.drains and _field(message, "task") == contract.PERMIT:
                    if runner := listeners.get(str(_field(message, "id"))):
                        runner.permits.put(str(_field(message, "refusal") or ""))
                elif _field(message, "quote") == "all":  # it reads only headers, so no thread pays
                    respond(message)
                else:
                    threads.submit(respond, message)
            for runner in list(listeners.values()):
                if runner.metered or runner.deferrable:  # the runner has gone
                    notices.draining.set()

    def _response_line(self, message: Any) -> bytes:
        try:
            return _encode(self._answer(message), message)
        except notices.Deferred:
            raise
        except Unscored as unscored:
            response = Response.unscored(unscored.code, unscored.reason)
        except BaseException as error:  # even a library's sys.exit() must not go unanswered
            print(_redact(traceback.format_exc(), message), file=sys.stderr)
            response = Response.unscored(Code.TOOL_FAILED, f"{type(error).__name__}: {error}")
        return _encode(response, message)

    def _answer(self, message: Any) -> Response:
        if isinstance(message, Malformed):
            raise Unscored(Code.BAD_REQUEST, f"the request is {message.cause}")
        request = validated(Request, message)
        options = validated(self.options, request.options)
        if request.task != contract.DESCRIBE and request.task not in self.tasks:
            known = ", ".join([*self.tasks, contract.DESCRIBE])
            raise Unscored(Code.BAD_REQUEST, f"unknown task '{request.task}'; tasks: {known}")

        if request.quote:
            if self.quote is None or request.task == contract.DESCRIBE:
                raise Unscored(Code.BAD_REQUEST, f"{self.name} has no quote for {request.task}")
            with nullcontext(request) if request.quote == "all" else with_one_clip(request) as one:
                return Response.done(self.quote(one, options))

        spec = tool_spec(self.name)
        models = spec.chosen_models(options.models)
        options = options.model_copy(update={"models": models})
        model = self._model(options)
        if request.task != contract.DESCRIBE:
            with with_one_clip(request) as joined:
                return self.tasks[request.task](model, joined, options)
        return Response.done(
            contract.Description(
                contract=contract.VERSION,
                tasks=list(self.tasks),
                backend=spec.summary,
                weights=models,
                device=str(getattr(model, "device", "cpu")),
                stack=describe_stack(),
                max_in_flight=self.max_in_flight,
                drains=self.drains,
            )
        )

    def _model(self, options: ToolOptions) -> Model:
        key = (options.device, *sorted(options.models.items()))
        with self._loading:
            if key not in self._loaded:
                try:
                    self._loaded[key] = self.load(options)
                except Unscored:
                    raise
                except Exception as error:
                    traceback.print_exc()
                    reason = f"{self.name} cannot load its model: {type(error).__name__}: {error}"
                    raise Unscored(Code.CANNOT_START, reason) from None
            return self._loaded[key]


def _end_if_idle(number: int, _: object) -> None:
    """Slurm signals every process. A worker with paid calls in flight obeys the runner alone."""
    if notices.activity.idle_seconds:
        os._exit(128 + number)


def _field(message: Any, name: str) -> Any:
    return message.get(name) if isinstance(message, dict) else None


def _encode(line: Response | Notice, message: Any) -> bytes:
    identifier = _field(message, "id")
    words = "reason" if isinstance(line, Response) else "text"
    update = {
        "id": None if identifier is None else _printable(str(identifier)),
        words: _printable(_redact(getattr(line, words), message)),
    }
    return line.model_copy(update=update).model_dump_json(exclude_none=True).encode()


def _printable(text: str) -> str:
    """JSON escapes and file names can hold lone surrogates, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _redact(text: str, message: Any) -> str:
    secrets = _field(message, "secrets")
    for secret in secrets.values() if isinstance(secrets, dict) else ():
        if secret and isinstance(secret, str):
            text = text.replace(secret, "[secret]")
    return text


def describe_stack() -> str:
    """What a worker really runs on, for the record of a run."""
    parts = [f"Python {platform.python_version()}", f"FFmpeg {av.ffmpeg_version_info}"]
    if torch := sys.modules.get("torch"):
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "a CPU"
        parts.append(f"torch {torch.__version__} for {build}")
    parts.append(" ".join(filter(None, [platform.machine(), *platform.libc_ver()])))
    if base := os.environ.get("MULTIREF_COMPASS_BUILT_ON"):
        parts.append(f"base image {base}")
    return ", ".join(parts)


class _Parts(BaseModel, from_attributes=True):
    video_path: str
    audio_path: str | None = None
    fps: float | None = Field(None, gt=0, le=MAX_FPS)


@contextmanager
def with_one_clip(request: Request) -> Iterator[Request]:
    """The request, with a `video_path` that is one ordinary file for as long as this lasts.

    So a tool that runs by itself scores every form of clip that the runner would join for it.
    """
    parts = validated(_Parts, request.sample, "sample.")
    source = ClipParts.find(parts.video_path, parts.audio_path or "", parts.fps)
    if not source.needs_joining:
        yield request
        return
    with TemporaryDirectory() as folder:
        path = Path(folder, source.joined_name)
        with path.open("wb") as file:
            join(source, file)
        sample = request.sample.model_copy(update={"video_path": str(path)})
        yield request.model_copy(update={"sample": sample})
