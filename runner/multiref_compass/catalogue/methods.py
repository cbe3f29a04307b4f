"""Which method a tool's results belong to. docs/upgrading.md tells users what follows from it."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from metric_tools.storage.store import digest
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.catalogue.programs import Tool, tool, tool_names
from multiref_compass.locations import MANIFESTS

RELEASED = MANIFESTS / "released-hashes.json"  # of 0.1.0; never changes
SHIPPED = MANIFESTS / "shipped-hashes.json"  # of this commit; `make stamp` writes it


@dataclass(frozen=True)
class Method:
    """`code` and `lock` stand in cache keys where release 0.1.0 put its two hashes."""

    code: str = ""
    lock: str = ""
    version: int | None = None  # None: a user's program, or one of ours that was edited

    @property
    def sha256(self) -> str:
        return digest([self.code, self.lock])


def method_of(program: Tool, task: str) -> Method:
    version = program.spec.methods.get(task)
    if version is None or _shipped().get(program.name) != _hashes(program):
        return Method(program.sources_sha256, program.lock_sha256)
    return numbered_method(program.name, task, version)


def numbered_method(tool_name: str, task: str, version: int) -> Method:
    released = _released().get(tool_name)
    if version == 1 and released and task in released["tasks"]:
        return Method(released["code_sha256"], released["lock_sha256"], 1)
    return Method(f"{tool_name}/{version}", "", version)


def equal_versions(tool_name: str, task: str, version: int | None) -> list[int]:
    """The other versions that are declared to give the same scores, the latest first."""
    declared = tool(tool_name).spec.same_scores.get(task, {}) if tool_name in tool_names() else {}

    def first(version: int) -> int:
        return first(declared[version]) if declared.get(version, version) < version else version

    others = sorted({*declared, *declared.values()} - {version}, reverse=True)
    return [other for other in others if version and first(other) == first(version)]


def same_method(task: str, a: MetricInfo, b: MetricInfo) -> bool:
    """Whether two records of a task, by whichever releases, give the same scores."""
    if a.method == b.method:
        return True
    equal = equal_versions(a.tool, task, version_in(a, task))
    return a.tool == b.tool and version_in(b, task) in equal


def is_edited(program: Tool) -> bool:
    return _shipped().get(program.name) not in (None, _hashes(program))


def stamp() -> str:
    """The text of shipped-hashes.json that fits the tools as they are."""
    return json.dumps({name: _hashes(tool(name)) for name in tool_names()}, indent=2) + "\n"


def version_in(info: MetricInfo, task: str) -> int | None:
    """A run of release 0.1.0 stores no version, and is known by its hashes."""
    is_first = info.method == numbered_method(info.tool, task, 1).sha256
    return 1 if is_first else info.method_version


def is_current(info: MetricInfo, task: str) -> bool:
    """Whether this checkout would give the scores of the method that `info` records."""
    if info.tool not in tool_names():
        return False
    now = method_of(tool(info.tool), task)
    equal = equal_versions(info.tool, task, now.version)
    return info.method == now.sha256 or version_in(info, task) in equal


def describe_change(task: str, old: MetricInfo, new: MetricInfo, releases: tuple[str, str]) -> str:
    """For two records of one tool's task whose methods differ."""
    versions = [version_in(info, task) for info in (old, new)]
    first, second = (
        f"{f'version {version}' if version else 'edited or own code'} in release {release}"
        for version, release in zip(versions, releases, strict=True)
    )
    difference = f"the method differs ({first}, then {second})"
    if None in versions or new.tool not in tool_names():
        return difference
    lower, higher = sorted(filter(None, versions))
    changes = tool(new.tool).spec.changes.get(task, {})
    notes = [f"Version {v}: {changes[v]}" for v in range(lower + 1, higher + 1) if v in changes]
    return ". ".join([difference, *notes])


def _hashes(program: Tool) -> dict[str, str]:
    return {"code_sha256": program.code_sha256, "lock_sha256": program.lock_sha256}


@cache
def _shipped() -> dict[str, dict[str, str]]:
    return json.loads(SHIPPED.read_bytes())


@cache
def _released() -> dict[str, dict[str, Any]]:
    return json.loads(RELEASED.read_bytes())["tools"]
