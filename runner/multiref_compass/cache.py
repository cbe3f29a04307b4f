"""The result cache. Its keys cover content alone: never a path, an id or a model's name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from metric_tools.contract import Response
from metric_tools.store import Store, digest
from multiref_compass.digests import FileDigests
from multiref_compass.manifest.sample import as_list, names_files
from multiref_compass.planner import Task


class Result(BaseModel):
    """A response, and where it was computed."""

    response: Response
    environment: str = ""
    device: str = ""


def result_store(folder: Path) -> Store:
    return Store(folder / "tasks")


def reply_folder(folder: Path) -> Path:
    """Judge tools keep each validated reply here, beneath the results."""
    return folder.resolve() / "replies"


def task_key(task: Task, inputs: Mapping[str, Any], digests: FileDigests) -> str:
    content = {}
    for name in task.backend.metric.fields:
        value = task.sample.field(name)
        content[name] = list(map(digests.of, as_list(value))) if names_files(name) else value
    return digest([task.backend.identity, content, inputs])
