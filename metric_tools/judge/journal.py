"""What runs keep beside the reply cache, so that none pays for a call that another has sent."""

import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from metric_tools.contract import Notice
from metric_tools.judging.meter import refuse_if_draining
from metric_tools.judging.provider import Reply
from metric_tools.serving.notices import tell
from metric_tools.storage.store import Store, write_text

KEPT_SECONDS = 45 * 86_400  # no service keeps a job's replies longer

_REPLY = TypeAdapter(Reply)

QUIET_SECONDS = 30  # of waiting, between two notices


class Job(BaseModel):
    """Written before anything is uploaded, and again at each step."""

    # The service shows it on the job and on its files, which are found by it after a kill.
    name: str = Field(default_factory=lambda: f"multiref-compass-{uuid.uuid4().hex}")
    made: float = Field(default_factory=time.time)
    model: str
    keys: list[str] = []  # of its calls; noted before it is created
    files: list[str] = []  # at the service, to be deleted
    id: str = ""  # the service's; empty until its creation is confirmed
    is_collected: bool = False

    @property
    def is_expired(self) -> bool:
        return time.time() - self.made > KEPT_SECONDS


class Journal:
    """Of one service. Runs side by side may share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._jobs, self._replies = folder / "jobs", folder / "replies"

    def jobs(self) -> list[Job]:
        found = (self.read(path.stem) for path in self._jobs.glob("*.json"))
        return sorted(filter(None, found), key=lambda job: job.made)

    def awaited_keys(self) -> frozenset[str]:
        """Of the calls in jobs that are still to be collected."""
        contents = []
        for path in self._jobs.glob("*.json"):
            with suppress(FileNotFoundError):
                contents.append(path.read_bytes())
        return _awaited_keys(tuple(contents))

    def path_of(self, name: str) -> Path:
        return self._jobs / f"{name}.json"

    def read(self, name: str) -> Job | None:
        with suppress(FileNotFoundError, ValidationError):
            return Job.model_validate_json(self.path_of(name).read_bytes())
        return None

    def save(self, job: Job) -> None:
        write_text(self.path_of(job.name), job.model_dump_json())

    def remove(self, job: Job) -> None:
        self.path_of(job.name).unlink(missing_ok=True)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Raises filelock.Timeout while another run is at this job."""
        lock = self._jobs / f"{name}.lock"
        with FileLock(lock, timeout=0):
            yield
            if not lock.with_suffix(".json").exists():
                lock.unlink(missing_ok=True)

    def choosing(self) -> FileLock:
        """Held while a run picks the calls of a new job, so that no other picks them too."""
        return FileLock(self.folder.with_suffix(".lock"))

    def reply(self, key: str) -> Reply | None:
        """One that is paid for, valid or not, and is not in the reply cache yet."""
        for path in self._paths(key):
            with suppress(FileNotFoundError, NotADirectoryError, ValidationError):
                return _REPLY.validate_json(path.read_bytes())
        return None

    def keep_reply(self, key: str, reply: Reply, *, is_reported: bool = False) -> None:
        if self.reply(key) is None:
            write_text(self._paths(key)[is_reported], _REPLY.dump_json(reply).decode())

    def is_unreported(self, key: str) -> bool:
        return self._paths(key)[0].exists()

    def report(self, key: str) -> bool:
        """True for the one caller, of all runs, that is to count the reply's cost."""
        new, reported = self._paths(key)
        try:
            new.rename(reported)
        except FileNotFoundError:
            return False
        return True

    def forget_replies(self, keys: Iterable[str]) -> None:
        for path in (path for key in keys for path in self._paths(key)):
            with suppress(OSError):
                path.unlink()

    def _paths(self, key: str) -> tuple[Path, Path]:
        return self._replies / key, self._replies / f"{key}.reported"


@lru_cache(maxsize=2)  # every call of a run asks, and a job has up to a thousand keys
def _awaited_keys(contents: tuple[bytes, ...]) -> frozenset[str]:
    keys: list[str] = []
    for content in contents:
        with suppress(ValidationError):
            job = Job.model_validate_json(content)
            keys += [] if job.is_collected or job.is_expired else job.keys
    return frozenset(keys)


class Claims:
    """Lets one process at a time ask for a reply, among all that share the reply cache.

    A claim is a file lock, so it ends with its process, however that ends.
    """

    def __init__(self, reply_cache: Path) -> None:
        self._folder, self._replies = reply_cache / "claims", Store(reply_cache)

    @contextmanager
    def held(self, key: str) -> Iterator[None]:
        lock, told = FileLock(self._folder / key), time.monotonic()
        while _is_anothers(lock, 0.2):
            refuse_if_draining()
            if time.monotonic() - told > QUIET_SECONDS:
                told, text = time.monotonic(), "another run is making the same call"
                tell(Notice(notice="pause", seconds=QUIET_SECONDS, text=text))
        try:
            yield
        finally:
            # Removing a lock's file can let two in at once, and then both find the reply.
            if self._replies.get(key):
                with suppress(OSError):
                    (self._folder / key).unlink()
            lock.release()

    def is_held(self, key: str) -> bool:
        lock = FileLock(self._folder / key)
        try:
            return (self._folder / key).exists() and _is_anothers(lock, 0)
        finally:
            lock.release()


def _is_anothers(lock: FileLock, seconds: float) -> bool:
    """Takes it if it can. On a disk that gives no lock, nobody else has one."""
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return True
    except (OSError, NotImplementedError):
        pass
    return False
