"""What a vendor's batch API must offer. Its errors are `Transient` or `Unscored`."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from metric_tools.contract import Usage
from metric_tools.judge.journal import Job
from metric_tools.judging.provider import Picture, Prompt, Reply
from metric_tools.serving.notices import Listener


class Rejection(NamedTuple):
    """One call of a job failed, as an ordinary call would with this status."""

    status: int
    body: Any


@dataclass
class Ended:
    """A job that will do no more."""

    rest: Exception  # for the calls that have no outcome
    outcomes: dict[str, Reply | Rejection] = field(default_factory=dict)  # by key
    files: list[str] = field(default_factory=list)  # that the service made, to be deleted
    was_full: bool = False  # it never ran, since the account's queue had no room


class BatchService(ABC):
    name: str
    most_output_tokens: int

    @abstractmethod
    def line(self, key: str, prompt: Prompt, job: Job) -> dict[str, Any]:
        """A call, as the job's file holds it. The uploads that it refers to join `job.files`."""

    @abstractmethod
    def upload(self, job: Job, lines: bytes) -> str:
        """Returns the file's id."""

    @abstractmethod
    def create(self, job: Job, file: str) -> str:
        """Returns the job's id. Doing it twice makes two jobs."""

    @abstractmethod
    def find(self, job: Job) -> str:
        """The id of the job of this name, or nothing."""

    @abstractmethod
    def files_of(self, job: Job) -> list[str]:
        """Those that were uploaded under its name."""

    @abstractmethod
    def poll(self, job: Job) -> Ended | None: ...

    @abstractmethod
    def delete(self, file: str) -> None: ...

    @abstractmethod
    def meaning(self, prompt: Prompt, rejection: Rejection) -> Exception: ...


def objects_in(lines: bytes) -> Iterator[dict[str, Any]]:
    """A damaged line costs only its own call, which then has no outcome."""
    for line in lines.splitlines():
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            yield value


@dataclass
class Call:
    """One that waits in the queue, for a job to take it or to end."""

    key: str
    service: BatchService
    prompt: Prompt
    estimate: Usage
    waiting: list[Listener]  # the requests that need it; the first pays
    may_be_sent: bool  # False: its run is on another tier, and only collects it
    flaw_in: Callable[[Reply], str]  # why its request would reject a whole reply; or nothing
    is_anothers: Callable[[], bool]  # whether another request has seen to its reply meanwhile
    since: float = field(default_factory=time.monotonic)
    is_whole: bool = True  # False: it has no pictures now, so its request must bring it again

    def __post_init__(self) -> None:
        pictures = (part for part in self.prompt.material if isinstance(part, Picture))
        self.picture_bytes = sum(len(picture.jpeg) for picture in pictures)

    @property
    def demands(self) -> tuple[bool, bool]:
        """What a service may fail at: a schema, and a video."""
        return bool(self.prompt.schema), bool(self.prompt.clips)

    def drop_pictures(self) -> None:
        rest = [part for part in self.prompt.material if not isinstance(part, Picture)]
        self.prompt, self.is_whole = replace(self.prompt, material=rest), not self.picture_bytes
