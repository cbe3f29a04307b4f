"""Takes an output folder for one run, and stores the run's record in it once that is whole."""

import base64
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_json

from metric_tools.contract import Artifact
from metric_tools.storage.store import file_digest, replacing, write_text
from multiref_compass.console import say
from multiref_compass.errors import InputError, require_utf8
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs import contents
from multiref_compass.runs.contents import CHECKLISTS, CONFIG, MANIFEST, SIDE_FOLDER
from multiref_compass.runs.folder import Run
from multiref_compass.runs.losses import refuse_narrower, refuse_unfinished, scores_of
from multiref_compass.runs.ownership import DRAFT, Owner, remove_partials
from multiref_compass.runs.record import RunConfig
from multiref_compass.runs.switching import complete_switch, stored_config, switch, write_config

EDITED = "edited"  # in place of the hash of checklists that are the user's own

_OWNER = Owner("run")


@contextmanager
def claimed(
    folder: Path,
    config: RunConfig,
    samples: Sequence[Sample],
    inputs: Iterable[Path] = (),
    *,
    shard: Sequence[Sample] | None = None,
    overwrite: bool = False,
) -> Iterator[Path]:
    """Hold the folder against other runs, and give a draft folder to write the new run in.

    The draft takes the earlier run's place only if the block ends well. What `inputs` and the
    samples name is never removed, whoever wrote it. `shard` has those of the samples that the run
    scores, if not all. Only `overwrite` lets it drop scores of the earlier run.
    """
    used = {os.path.realpath(path) for path in inputs}
    used.update(path for sample in samples for path in sample.files())
    for path in (os.path.realpath(folder), config.input, config.output, *used):
        require_utf8(path)
    with _OWNER.holding(folder):
        complete_switch(folder)
        shutil.rmtree(folder / DRAFT, ignore_errors=True)
        remove_partials(folder)
        if _is_among(used, folder / CHECKLISTS):
            config.checklists_sha256 = EDITED
        earlier = _replaceable_run(folder, config, used)
        if not earlier:
            write_config(folder, config.model_copy(update={"state": "running"}))
        elif earlier.state != "running" and not overwrite:
            refuse_narrower(Run(folder, earlier), config, samples if shard is None else shard)
        try:
            (folder / DRAFT).mkdir()
            yield folder / DRAFT
            _publish(folder, config, used, overwrite=overwrite)
        finally:
            shutil.rmtree(folder / DRAFT, ignore_errors=True)


def held(folder: Path) -> AbstractContextManager[None]:
    """Keeps other runs out while a finished run's tables are written again."""
    return _OWNER.holding(folder, cure="try again when it has ended")


def write_checklists(folder: Path, config: RunConfig, text: str) -> None:
    if config.checklists_sha256 != EDITED:
        config.checklists_sha256 = hashlib.sha256(text.encode()).hexdigest()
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


def _is_among(used: set[str], path: Path) -> bool:
    return os.path.realpath(path) in used


def _replaceable_run(folder: Path, config: RunConfig, used: set[str]) -> RunConfig | None:
    """The earlier run, if any. Refuses a folder in which this one would cost the user a file."""
    earlier = stored_config(folder)
    owned = contents.fixed_files(earlier) if earlier else set()
    wanted = contents.fixed_files(config)
    _OWNER.refuse_inputs(folder, (owned | wanted) - {MANIFEST}, used)
    claims = wanted if earlier else {CONFIG, SIDE_FOLDER, *wanted}
    _OWNER.refuse_foreign(folder, [*claims, *contents.foreign_paper_files(folder)], owned)
    _refuse_obstacles(folder, {*owned, *wanted})
    path, written = folder / CHECKLISTS, earlier.checklists_sha256 if earlier else ""
    if not _is_among(used, path) and path.exists() and file_digest(path) != written:
        cause = "has been edited" if written else "was not written by a run in this folder"
        raise InputError(f"{path} {cause}; add --checklists {path} to use it, or move it away")
    return earlier


def _refuse_obstacles(folder: Path, names: set[str]) -> None:
    """What would stop a switch halfway."""
    for path in (folder / name for name in sorted(names)):
        if path.is_dir():
            raise InputError(f"{path} is a folder, where the run has a file; move it away")
    for place in sorted({folder / parent for name in names for parent in Path(name).parents}):
        if os.path.lexists(place) and not (place.is_dir() and os.access(place, os.W_OK)):
            raise InputError(f"{place} is not a folder that can be written to; move it away")


def _publish(folder: Path, config: RunConfig, used: set[str], *, overwrite: bool) -> None:
    draft = folder / DRAFT
    earlier = _replaceable_run(folder, config, used)  # again, since a run may take hours
    if earlier and earlier.state != "running":
        try:
            _refuse_to_lose_scores(Run(folder, earlier), Run(draft, config))
            if not overwrite and config.state != "interrupted":
                refuse_unfinished(Run(folder, earlier), Run(draft, config))
        except (InputError, KeyboardInterrupt):  # no record will say what the run paid
            if calls := config.work.usage.calls:
                cost = config.work.usage.cost_usd
                say(f"Judge: {calls} calls, {'cost unknown' if cost is None else f'${cost:.2f}'}.")
            raise
    names = {*contents.files(folder, earlier or config), *contents.loose_files(draft)}
    _refuse_obstacles(folder, {name for name in names if not name.startswith("logs/")})
    spared = {name for name in names if _is_among(used, folder / name)}
    for name in spared - {CHECKLISTS}:  # those are written back, with any new ones
        (draft / name).unlink(missing_ok=True)
    switch(folder, spared)


def _refuse_to_lose_scores(earlier: Run, new: Run) -> None:
    """Neither way out has the status 0 or 1, with which a gate would go on to the old scores."""
    interrupted = new.config.state == "interrupted"
    falls_short = (interrupted and earlier.config.state == "complete") or not any(scores_of(new))
    if not (falls_short and any(scores_of(earlier))):
        return
    kept = f"{earlier.folder} still holds the earlier run"
    if interrupted:
        say(f"{kept}; what this one finished is in the cache, so run it again to resume")
        raise KeyboardInterrupt
    rows = (record for record in new.records() if record.metric in new.config.metrics)
    row = min(rows, key=lambda record: record.status != "error", default=None)
    cause = f" ({row.metric}, {row.sample_id}: {row.reason or row.status})" if row else ""
    raise InputError(
        f"no row could be scored{cause}, so {kept}; to see every row, choose another --output"
    )
