"""How every command takes an output folder. None replaces or deletes a file that it did not write.

A command says which names it will write, and which of the files that are there it knows as its own.
"""

import os
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from multiref_compass.errors import InputError

LOCK = ".lock"
# New files are built in DRAFT. Renaming that to READY decides that they take the old ones' place.
DRAFT, READY = ".multiref-draft", ".multiref-ready"
_PARTIAL = f".{'[0-9a-f]' * 32}.partial"  # what `replacing` leaves when it is killed
_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Owner:
    name: str  # as in "which no probe wrote"
    flag: str = "--output"  # that names its folder

    def refuse_foreign(
        self, folder: Path, names: Iterable[str], ours: Container[str] = (), harm: str = ""
    ) -> None:
        """`harm` is what would come of it, if not that the file is replaced."""
        if found := sorted(n for n in names if n not in ours and os.path.lexists(folder / n)):
            shown = ", ".join(found[:_NAMES_SHOWN]) + " and more" * (len(found) > _NAMES_SHOWN)
            raise InputError(
                f"{folder} holds {shown}, which no {self.name} wrote and which would be "
                f"{harm or 'replaced'}; move it away, or choose another {self.flag}"
            )

    def refuse_inputs(self, folder: Path, names: Iterable[str], inputs: Collection[str]) -> None:
        """A file that the command reads must stay, whoever wrote it. `inputs` are real paths."""
        for place in sorted(os.path.realpath(folder / name) for name in names):
            inside = (path for path in inputs if path.startswith(f"{place}/"))
            if lost := place if place in inputs else Path(place).is_dir() and next(inside, ""):
                raise InputError(
                    f"this {self.name} would replace {lost}; "
                    f"copy it out of {folder} first, or choose another {self.flag}"
                )

    def require_empty(self, folder: Path) -> None:
        """For a folder that is sent on whole."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is in use; give {self.flag} a new or empty folder")

    @contextmanager
    def holding(self, folder: Path, lock: Path | None = None, cure: str = "") -> Iterator[None]:
        """Makes the folder, and keeps other commands out of it."""
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(lock or folder / LOCK).acquire(timeout=0)
        except Timeout:
            cure = cure or f"choose another {self.flag}"
            raise InputError(f"another run is writing to {folder}; {cure}") from None
        with held:
            yield


def begins_with(path: Path, mark: str) -> bool:
    """How a file that no record lists is known as ours."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(mark)) == mark.encode()


def remove_partials(*folders: Path) -> None:
    for partial in [path for folder in folders for path in folder.glob(_PARTIAL)]:
        partial.unlink()
