"""Which version of a judge gave each row. A server may change the model behind a name mid-run."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.manifest.sample import Identity, Sample
from multiref_compass.runs.record import Record
from multiref_compass.stats.values import Mask

CHECKLIST = "checklist"  # checklists are compared themselves, so it does not matter who made them
JOINT = " + "  # between the versions that judged one row

Versions = NDArray[np.object_]  # a text for each row; empty where no judge named one


class JudgeVersions:
    """Takes note of a run's samples, and then of its records as they pass."""

    def __init__(self) -> None:
        self._rows: dict[Identity, tuple[int, str]] = {}  # each one's number, and its clip's hash
        self._by_task: dict[str, list[str]] = {}  # by the rows' numbers
        self._by_result: dict[Hashable, str] = {}  # of the task that is passing

    def add_sample(self, sample: Sample) -> None:
        clip = "".join(filter(None, sample.file_sha256.get("video_path", ())))
        self._rows.setdefault(sample.identity, (len(self._rows), clip))

    def add(self, record: Record) -> None:
        """Of the rows that share one result, only the first has its usage."""
        has_result = record.status in ("scored", "done") and record.metric != CHECKLIST
        if not (has_result and record.identity in self._rows):
            return
        number, clip = self._rows[record.identity]
        result = record.metric, clip, record.score, hash(record.reason)
        named = version_text(record.usage.model_versions) if record.usage else ""
        if version := named or self._by_result.get(result):
            if record.metric not in self._by_task:
                self._by_task[record.metric], self._by_result = [""] * len(self._rows), {}
            self._by_task[record.metric][number] = version
            if clip:
                self._by_result[result] = version

    def of(self, metric: str, info: MetricInfo, row: Identity) -> tuple[str, ...]:
        """Its steps' included."""
        if not (tasks := [task for task in (metric, *info.steps) if task in self._by_task]):
            return tuple(info.model_versions)
        number, _ = self._rows[row]
        return tuple(sorted({self._by_task[task][number] for task in tasks} - {""}))


def version_text(names: Iterable[str]) -> str:
    return sys.intern(JOINT.join(sorted(names)))


def other_versions(versions: Versions) -> Mask:
    """The rows that cannot be set against the rest of their prompt: models by prompts by seeds.

    The version that judged the most models there stays. If none leads, none stays.
    """
    other = np.zeros(versions.shape, bool)
    if len(set(versions.flat) - {""}) < 2:
        return other
    for prompt in range(versions.shape[1]):
        rows = versions[:, prompt]
        models = Counter(version for seeds in rows for version in set(seeds) - {""})
        if len(models) > 1 and (rows != "").any(axis=1).sum() > 1:
            (commonest, most), (_, next_most) = models.most_common(2)
            other[:, prompt] = (rows != "") & ((rows != commonest) | (most == next_most))
    return other
