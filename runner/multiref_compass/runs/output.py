"""Takes an output folder for one run, and stores the run's record in it."""

import base64
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from metric_tools.contract import Artifact
from metric_tools.storage.store import file_digest, replacing, write_text
from multiref_compass.errors import InputError
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs import contents
from multiref_compass.runs.contents import CHECKLISTS, MANIFEST
from multiref_compass.runs.folder import CONFIG
from multiref_compass.runs.record import RunConfig

EDITED = "edited"  # in place of the hash of checklists that are the user's own
PARTIAL = f".{'[0-9a-f]' * 32}.partial"  # what `replacing` leaves when it is killed


@contextmanager
def claimed(
    folder: Path, config: RunConfig, samples: Iterable[Sample], inputs: Iterable[Path] = ()
) -> Iterator[None]:
    """Hold the folder against other runs, with the files of an earlier run gone.

    What `inputs` and the samples name is never removed, whoever wrote it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing to {folder}; choose another --output") from None
    try:
        used = {os.path.realpath(path) for path in inputs}
        used.update(path for sample in samples for path in sample.files())
        _make_room(folder, config, used)
        write_config(folder, config.model_copy(update={"state": "running"}))
        yield
    finally:
        lock.release()


def write_config(folder: Path, config: RunConfig) -> None:
    write_text(folder / CONFIG, config.model_dump_json(indent=2) + "\n")


def write_checklists(folder: Path, config: RunConfig, text: str) -> None:
    """The hash is stored first, so that even a killed run's checklists are known as its own."""
    if config.checklists_sha256 != EDITED:
        config.checklists_sha256 = hashlib.sha256(text.encode()).hexdigest()
        write_config(folder, config.model_copy(update={"state": "running"}))
    write_text(folder / CHECKLISTS, text)


def write_lines(path: Path, lines: Iterable[BaseModel]) -> None:
    with replacing(path) as file:
        file.writelines(to_json(line) + b"\n" for line in lines)


def save_artifact(folder: Path, artifact: Artifact) -> str:
    """Named by its content, so that no name from a tool or a manifest reaches the disk."""
    picture = base64.b64decode(artifact.data)
    suffix = "png" if artifact.media_type == "image/png" else "jpg"
    name = f"artifacts/{hashlib.sha256(picture).hexdigest()[:32]}.{suffix}"
    (folder / "artifacts").mkdir(exist_ok=True)
    (folder / name).write_bytes(picture)
    return name


def _make_room(folder: Path, config: RunConfig, used: set[str]) -> None:
    """Every refusal comes before anything is removed."""

    def is_used(name: str) -> bool:
        return os.path.realpath(folder / name) in used

    earlier = _earlier_run(folder)
    owned = contents.fixed_files(earlier) if earlier else set()
    wanted = contents.fixed_files(config)
    for name in filter(is_used, sorted((owned | wanted) - {MANIFEST})):
        raise InputError(f"this run would delete {folder / name}; copy it out of {folder} first")
    claims = wanted - owned if earlier else {CONFIG, "report_data", *wanted}
    if foreign := sorted(name for name in claims if os.path.lexists(folder / name)):
        raise InputError(
            f"{folder} holds {', '.join(foreign)}, which this tool did not write and would "
            "replace; choose another --output"
        )
    if is_used(CHECKLISTS):
        config.checklists_sha256 = EDITED
    else:
        _refuse_to_lose_checklists(folder / CHECKLISTS, earlier)
    if earlier:
        write_config(folder, earlier.model_copy(update={"state": "running"}))
        # The results go after the pictures, which only they list.
        names = [*contents.artifacts(folder), *contents.logs(earlier), *owned, CHECKLISTS]
        _remove(folder, [name for name in names if not is_used(name)])


def _earlier_run(folder: Path) -> RunConfig | None:
    try:
        earlier = RunConfig.model_validate_json((folder / CONFIG).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return earlier if "format_version" in earlier.model_fields_set else None


def _refuse_to_lose_checklists(path: Path, earlier: RunConfig | None) -> None:
    written = earlier.checklists_sha256 if earlier else ""
    if path.exists() and file_digest(path) != written:
        cause = "has been edited" if written else "was not written by a run in this folder"
        raise InputError(f"{path} {cause}; add --checklists {path} to use it, or move it away")


def _remove(folder: Path, names: list[str]) -> None:
    """Also the folders that this leaves empty."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
    places = {folder / parent for name in names for parent in Path(name).parents}
    for place in sorted(places, reverse=True):
        for partial in place.glob(PARTIAL):
            partial.unlink()
        with suppress(OSError):  # it holds the user's files
            place.rmdir()
