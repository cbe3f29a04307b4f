"""Gives the tools one ordinary file for each clip that lies on disk in parts or as an animation.

A joined clip is known by the bytes of its sources, so a dry run can plan without making it.
"""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from metric_tools.contract import Code, Response, Unscored
from metric_tools.media import joining
from metric_tools.media.joining import Source
from metric_tools.storage.store import digest, replacing
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.sample import Sample
from multiref_compass.manifest.sources import may_need_joining, source_of
from multiref_compass.planning.planner import Task

MOST_THREADS = 8


class JoinedClips:
    def __init__(self, samples: Sequence[Sample], digests: FileDigests, cache: Path) -> None:
        self._digests, self._folder = digests, cache.resolve() / "clips"
        self._sources: dict[str, Source] = {}  # by the joined clip's path
        self._faults: dict[str, Response] = {}
        found = {id(s): self._find(s) for s in samples if may_need_joining(s)}
        digests.load(p for s in found.values() if isinstance(s, Source) for p in s.files())
        self.samples = [self._for_tools(sample, found.get(id(sample))) for sample in samples]

    def make(self, tasks: Iterable[Task]) -> None:
        """Those that the tasks need, and that no earlier run has left."""
        paths = dict.fromkeys(task.sample.video_path for task in self._waiting(tasks))
        new = [path for path in paths if path in self._sources and not Path(path).is_file()]
        threads = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
        try:
            made = zip(new, threads.map(self._make, new), strict=True)
            for path, fault in tqdm(made, "joining", len(new), leave=False, disable=None, delay=1):
                if fault:
                    self._faults[path] = fault
        finally:
            threads.shutdown(cancel_futures=True)

    def fail(self, tasks: Iterable[Task]) -> None:
        """Decides the tasks whose clip cannot be made."""
        for task in self._waiting(tasks):
            task.decided = self._faults.get(task.sample.video_path)

    def _waiting(self, tasks: Iterable[Task]) -> Iterable[Task]:
        if not (self._sources or self._faults):
            return ()
        return (t for t in tasks if t.decided is None and "video_path" in t.backend.metric.fields)

    def _find(self, sample: Sample) -> Source | Unscored | None:
        if not (
            self._digests.exists(sample.video_path) or Path(sample.video_path or "\0").is_dir()
        ):
            return None
        try:
            source = source_of(sample)
        except Unscored as fault:
            return fault
        return source if source.needs_joining else None

    def _for_tools(self, sample: Sample, source: Source | Unscored | None) -> Sample:
        if source is None:
            return sample
        if isinstance(source, Source):
            lost = [path for path in source.files() if self._digests.of(path) is None]
            if lost:
                source = Unscored(Code.BAD_MEDIA, f"{lost[0]} is missing or cannot be read")
        if isinstance(source, Unscored):
            key = digest(source.reason)
            path = str(self._folder / key)
            self._faults[path] = Response.unscored(source.code, source.reason)
        else:
            contents = list(map(self._digests.of, source.files()))
            if source.frames:
                self._digests.declare(source.video_path, digest(contents[: len(source.frames)]))
            key = digest(["joined", joining.VERSION, contents, bool(source.audio_path), source.fps])
            path = str(self._folder / key / source.joined_name)
            self._sources[path] = source
        self._digests.declare(path, key)
        return sample.model_copy(update={"video_path": path, "extra": sample.extra | _own(source)})

    def _make(self, path: str) -> Response | None:
        source = self._sources[path]
        try:
            with replacing(Path(path)) as file:
                joining.join(source, file)
                os.fsync(file.fileno())
                for changed in filter(self._digests.has_changed, source.files()):
                    raise Unscored(Code.BAD_MEDIA, f"{changed} changed during the run; run again")
        except Unscored as fault:
            return Response.unscored(fault.code, fault.reason)
        except OSError as error:
            cure = "make room there, or choose another --result-cache"
            raise InputError(f"cannot write to {self._folder}: {error.strerror}; {cure}") from None
        return None


def _own(source: Source | Unscored) -> dict[str, Source]:
    """For an estimate of the clip's cost, before it is made."""
    return {"clip_source": source} if isinstance(source, Source) else {}
