"""Takes an output folder for one run, and stores the run's record in it."""

import base64
import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from metric_tools.contract import Artifact
from metric_tools.store import file_digest, replacing, write_text
from multiref_compass.errors import InputError
from multiref_compass.runs.folder import CONFIG, RESULTS, SAMPLES
from multiref_compass.runs.record import RunConfig

MANIFEST = "input_manifest.csv"
CHECKLISTS = "checklists.json"
EDITED = "edited"  # in place of the hash of checklists that are the user's own
_OURS = (
    *(SAMPLES, RESULTS, MANIFEST, CHECKLISTS, "metrics", "artifacts", "logs"),
    *("report.html", "report_data"),
    *("leaderboard.csv", "leaderboard.md", "leaderboard.tex"),
)


@contextmanager
def claimed(folder: Path, config: RunConfig, inputs: Sequence[Path] = ()) -> Iterator[None]:
    """Hold the folder against other runs, with an earlier run's files gone and `inputs` kept."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing to {folder}; choose another --output") from None
    try:
        earlier = _earlier_run(folder)
        kept = {path.resolve() for path in inputs}
        for path in kept:
            if any((folder / name).resolve() in path.parents for name in _OURS):
                raise InputError(f"this run would delete {path}; copy it out of {folder} first")
        if (folder / CHECKLISTS).resolve() in kept:
            config.checklists_sha256 = EDITED
        elif earlier:
            _refuse_to_lose_edits(folder, earlier)
        write_config(folder, config.model_copy(update={"state": "running"}))
        for path in [*(folder / name for name in _OURS), *folder.glob(".*.partial")]:
            if path.resolve() not in kept:
                _remove(path)
        yield
    finally:
        lock.release()


def write_config(folder: Path, config: RunConfig) -> None:
    write_text(folder / CONFIG, config.model_dump_json(indent=2) + "\n")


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


def _earlier_run(folder: Path) -> RunConfig | None:
    """Refuses a folder in which files with our names are not ours."""
    try:
        earlier = RunConfig.model_validate_json((folder / CONFIG).read_bytes())
        if earlier.model_fields_set >= {"format_version"}:
            return earlier
    except (FileNotFoundError, ValidationError):
        pass
    if found := [name for name in (CONFIG, *_OURS) if (folder / name).exists()]:
        raise InputError(
            f"{folder} holds {', '.join(found)}, which this tool did not write and would replace; "
            "choose another --output"
        )
    return None


def _refuse_to_lose_edits(folder: Path, earlier: RunConfig) -> None:
    path = folder / CHECKLISTS
    if path.is_file() and earlier.checklists_sha256 not in ("", file_digest(path)):
        raise InputError(
            f"{path} has been edited; add --checklists {path} to use it, or move it away"
        )


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
