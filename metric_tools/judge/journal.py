"""What a batch keeps on disk, so that a later run collects its jobs and sends nothing twice."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from metric_tools.judging.provider import Reply
from metric_tools.storage.store import write_text

_REPLY = TypeAdapter(Reply)


class Job(BaseModel):
    """Written before anything is uploaded, and again at each step."""

    # The service shows it on the job and on its files, which are found by it after a kill.
    name: str = Field(default_factory=lambda: f"multiref-compass-{uuid.uuid4().hex}")
    made: float = Field(default_factory=time.time)
    model: str
    keys: list[str] = []  # of its calls; noted just before it is created
    files: list[str] = []  # at the service, to be deleted
    id: str = ""  # the service's; empty until its creation is confirmed
    is_collected: bool = False


class Journal:
    """Of one service. Runs side by side may share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._jobs, self._replies = folder / "jobs", folder / "replies"
        self._jobs.mkdir(parents=True, exist_ok=True)

    def jobs(self) -> list[Job]:
        found = (self.read(path.stem) for path in self._jobs.glob("*.json"))
        return sorted(filter(None, found), key=lambda job: job.made)

    def read(self, name: str) -> Job | None:
        with suppress(FileNotFoundError, ValidationError):
            return Job.model_validate_json((self._jobs / f"{name}.json").read_bytes())
        return None

    def save(self, job: Job) -> None:
        write_text(self._jobs / f"{job.name}.json", job.model_dump_json())

    def remove(self, job: Job) -> None:
        (self._jobs / f"{job.name}.json").unlink(missing_ok=True)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Raises filelock.Timeout while another run is at this job."""
        lock = self._jobs / f"{name}.lock"
        with FileLock(lock, timeout=0):
            yield
            if not lock.with_suffix(".json").exists():
                lock.unlink(missing_ok=True)

    def reply(self, key: str) -> Reply | None:
        """One that was collected, valid or not, and is not in the reply cache yet."""
        with suppress(FileNotFoundError, ValidationError):
            return _REPLY.validate_json((self._replies / key).read_bytes())
        return None

    def keep_reply(self, key: str, reply: Reply) -> None:
        write_text(self._replies / key, _REPLY.dump_json(reply).decode())

    def forget_reply(self, key: str) -> None:
        (self._replies / key).unlink(missing_ok=True)
