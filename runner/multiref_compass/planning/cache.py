"""The result cache. Its keys cover content alone: never a path, an id or a model's name."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path

from natsort import natsorted
from pydantic import BaseModel

from metric_tools.contract import Response
from metric_tools.storage.store import Store, digest
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.sample import Sample, as_list, names_files
from multiref_compass.planning.planner import Task


class Result(BaseModel):
    """A response, and where it was computed."""

    response: Response
    environment: str = ""
    device: str = ""
    stack: str = ""


def result_store(folder: Path) -> Store:
    return Store(folder / "tasks")


class ServedVersions:
    """When a judge last answered as each version. Names do not tell which is the current one."""

    def __init__(self, folder: Path) -> None:
        self._store = Store(folder / "versions")
        self._noted: dict[str, str] = {}  # by judge

    def note(self, judge: str, version: str) -> None:
        if self._noted.get(judge) != version:
            self._noted[judge] = version
            self._store.put(digest(version), str(time.time()).encode())

    def latest(self, versions: Iterable[str]) -> str:
        """Among those that no run has noted, it is the last by its number or date."""
        by_name = natsorted(versions, reverse=True)
        return max(by_name, key=lambda version: float(self._store.get(digest(version)) or 0))


def require_writable(folder: Path, *, for_replies: bool) -> None:
    try:
        result_store(folder).require_writable()
        if for_replies:
            Store(reply_folder(folder)).require_writable()
    except OSError as error:
        raise InputError(
            f"the result cache {folder} cannot be written ({error.strerror}), so nothing was run; "
            "make it writable, with room to spare, or choose another --result-cache"
        ) from None


def reply_folder(folder: Path) -> Path:
    """Judge tools keep each validated reply here, beneath the results."""
    return folder.resolve() / "replies"


class TaskKeys:
    """A key is a hash of hashes, so that the tasks of one row encode each of its fields once."""

    def __init__(self, files: FileDigests) -> None:
        self._files = files
        self._fields: dict[tuple[int, str], str] = {}  # by the row's id() and the field's name

    def of(self, task: Task, inputs: Iterable[str], identity: str = "") -> str:
        """`inputs` holds the `input_digest` of each of the task's steps.

        `identity` is one of the back end's `earlier_identities`, in place of its own.
        """
        if len(self._fields) > 4096:  # a row's tasks are close together
            self._fields.clear()
        fields = [self._field(task.sample, name) for name in task.fields()]
        parts = (identity or task.backend.identity) + "".join(sorted([*fields, *inputs]))
        return hashlib.sha256(parts.encode()).hexdigest()

    def _field(self, sample: Sample, name: str) -> str:
        place = id(sample), name
        if place not in self._fields:
            value = sample.field(name)
            content = list(map(self._files.of, as_list(value))) if names_files(name) else value
            self._fields[place] = digest(["field", name, content])
        return self._fields[place]


def input_digest(step: str, response: Response) -> str:
    return digest(["input", step, response.output])


def as_step(response: Response) -> Response:
    """What a scored metric gives to a companion that reuses it is its details."""
    if response.status == "scored" and response.output is None:
        return response.model_copy(update={"output": response.details})
    return response
