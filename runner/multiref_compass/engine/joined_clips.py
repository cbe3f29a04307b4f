"""Gives the tools one ordinary file for each clip that lies on disk in parts or as an animation.

A joined clip is known by the bytes of its sources, so a dry run can plan without making it.
"""

import errno
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from metric_tools.contract import Code, Response, Unscored
from metric_tools.media import joining
from metric_tools.media.container import NO_SUCH_FILE, machine_failed, require_file
from metric_tools.media.joining import ClipParts
from metric_tools.storage.store import digest
from multiref_compass.errors import InputError, refuse
from multiref_compass.files.digests import FileDigests, MadeFiles
from multiref_compass.manifest.clip_parts import may_need_joining, source_of, unknown_rates
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.planner import Task

MOST_THREADS = 8


class JoinedClips:
    """`samples` are the rows as tools get them: each names one file, which may not be made yet."""

    def __init__(self, samples: Sequence[Sample], digests: FileDigests, cache: Path) -> None:
        self._digests, self._folder = digests, cache.resolve() / "clips"
        self._made = MadeFiles(cache)
        self._sources: dict[str, ClipParts] = {}  # by the joined clip's path
        self.faults: dict[str, Response] = {}
        found = {id(s): self._find(s) for s in samples if may_need_joining(s)}
        refuse("the manifest", unknown_rates((s, found.get(id(s))) for s in samples))
        digests.load(p for s in found.values() if isinstance(s, ClipParts) for p in s.files())
        self.samples = [self._for_tools(sample, found.get(id(sample))) for sample in samples]

    def provide(self, tasks: Iterable[Task], *, dry: bool) -> None:
        """Makes the clips that the tasks need, and decides the tasks whose clip cannot be made."""
        if not (self._sources or self.faults):
            return
        waiting = [t for t in tasks if not t.decided and "video_path" in t.backend.metric.fields]
        if not dry:
            self.make(task.sample.video_path for task in waiting)
        for task in waiting:
            path = task.sample.video_path
            task.decided = self.faults.get(path)
            if dry and path in self._sources and not Path(path).is_file():  # for a judge's quote
                task.sample.extra["clip_source"] = self._sources[path]

    def make(self, paths: Iterable[str]) -> None:
        """Those that are joined clips, and that no earlier run has left whole."""
        joined = filter(self._sources.__contains__, dict.fromkeys(paths))
        new = [path for path in joined if path not in self.faults]
        threads = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
        try:
            made = zip(new, threads.map(self._make, new), strict=True)
            for path, fault in tqdm(made, "joining", len(new), leave=False, disable=None, delay=1):
                if fault:
                    self.faults[path] = fault
        finally:
            threads.shutdown(cancel_futures=True)

    def require(self, path: str) -> None:
        """For a caller that opens few of the clips. Raises Unscored if this one cannot be made."""
        self.make([path])
        if fault := self.faults.get(path):
            raise Unscored(fault.code or Code.BAD_MEDIA, fault.reason)

    def _find(self, sample: Sample) -> ClipParts | Unscored | None:
        path = sample.video_path
        if not (self._digests.exists(path) or Path(path).is_dir()):
            return None
        try:
            source = source_of(sample)
        except Unscored as fault:
            return fault
        except MemoryError:
            return machine_failed(path, errno.ENOMEM)
        return source if source.needs_joining else None

    def _for_tools(self, sample: Sample, source: ClipParts | Unscored | None) -> Sample:
        if source is None:
            return sample
        if isinstance(source, ClipParts):
            lost = [path for path in source.files() if self._digests.of(path) is None]
            if lost:
                source = _why_lost(lost[0])
        if isinstance(source, Unscored):
            key = digest(source.reason)
            path = str(self._folder / key)
            self.faults[path] = Response.unscored(source.code, source.reason)
        else:
            contents = list(map(self._digests.of, source.files()))
            if source.frames:
                self._digests.declare(source.video_path, digest(contents[: len(source.frames)]))
            key = digest(["joined", joining.VERSION, contents, bool(source.audio_path), source.fps])
            path = str(self._folder / key / source.joined_name)
            self._sources[path] = source
        self._digests.declare(path, key)
        joined = {"video_path": path, "audio_path": "", "fps": None, "extra": dict(sample.extra)}
        return sample.model_copy(update=joined)

    def _make(self, path: str) -> Response | None:
        source = self._sources[path]
        try:
            if self._made.is_intact(Path(path)):
                return None
            with self._made.writing(Path(path)) as file:
                joining.join(source, file)
                for changed in filter(self._digests.has_changed, source.files()):
                    raise Unscored(Code.BAD_MEDIA, f"{changed} changed during the run; run again")
        except Unscored as fault:
            return Response.unscored(fault.code, fault.reason)
        except (MemoryError, BlockingIOError):  # the second: no thread could be started
            shortage = machine_failed(source.video_path, errno.ENOMEM)
            return Response.unscored(shortage.code, shortage.reason)
        except OSError as error:
            cure = "make room there, or choose another --result-cache"
            raise InputError(f"cannot write to {self._folder}: {error.strerror}; {cure}") from None
        return None


def rightly_blamed(response: Response, task: Task, digests: FileDigests) -> Response:
    """A file that was here, but that a worker does not find, is no fault of its generator."""
    is_absent = response.code == Code.BAD_MEDIA and response.reason.endswith(NO_SUCH_FILE)
    if is_absent and all(map(digests.of, task.files())):
        cause = "it was deleted during the run, or the worker cannot reach its disk"
        return Response.unscored(Code.TOOL_FAILED, f"{response.reason}; {cause}")
    return response


def _why_lost(path: str) -> Unscored:
    """For a part that could not be hashed."""
    try:
        require_file(path)
    except Unscored as fault:
        return fault
    return machine_failed(path, errno.EIO)
