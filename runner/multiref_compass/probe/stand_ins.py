"""For a dry run: a copy that is not made yet is as long as its source, and is new to the cache."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from multiref_compass.files.digests import FileDigests
from multiref_compass.probe.copies import Copy


@contextmanager
def standing_in(copies: Iterable[Copy]) -> Iterator[tuple[FileDigests, dict[Path, Path]]]:
    """Gives the digests to plan with, and a link to the source for each copy that is not there."""
    with TemporaryDirectory() as folder:
        links = {}
        for copy in copies:
            if not (copy.path.is_file() or copy.path in links):
                links[copy.path] = Path(folder, copy.path.name)
                links[copy.path].symlink_to(copy.source)
        yield _NamesAsDigests(folder), links


class _NamesAsDigests(FileDigests):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder

    def of(self, path: str) -> str | None:
        return Path(path).name if Path(path).is_relative_to(self._folder) else super().of(path)
