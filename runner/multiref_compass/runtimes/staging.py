"""Shows a running container files from folders that were not known when it started.

Mounts are fixed at the start, and follow a folder that is renamed: a container would go on reading
the old files under the new ones' names. So it gets one folder of ours, and copies in that.
"""

import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from multiref_compass.runtimes.interface import Runtime


class Stage:
    def __init__(self, mounted: Path) -> None:
        """No name is used twice, since a network file system remembers what it found there."""
        self.folder = mounted / uuid.uuid4().hex

    def copy(self, paths: Iterable[str]) -> None:
        """A hard link would not do: it alters the change time of the user's file."""
        for path in paths:
            copy = Path(f"{self.folder}{path}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # deleted since it was hashed: an error row
                shutil.copyfile(path, copy)


def needs_stage(runtime: Runtime) -> bool:
    return runtime.visible("/") != "/"
