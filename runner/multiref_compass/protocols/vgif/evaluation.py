"""`vgif evaluate`: entries and videos make a job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metric_tools.protocols.vgif.entry import Entry, Half, QuestionMode
from multiref_compass.console import warn
from multiref_compass.engine.job import Job
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.errors import InputError
from multiref_compass.evaluation.finishing import Finished
from multiref_compass.evaluation.running import run_job
from multiref_compass.manifest.builder import model_folders
from multiref_compass.manifest.checks import check_samples
from multiref_compass.protocols.vgif.entries import half_of, read_entries
from multiref_compass.protocols.vgif.matching import Matcher, Pair
from multiref_compass.protocols.vgif.metric import METRICS, NAME, NAMES, caveat, judged, sample_of
from multiref_compass.protocols.vgif.tables import write_diagnostics


@dataclass(frozen=True)
class Videos:
    """One video, a folder for each model, or a manifest."""

    video: Path | None = None
    sample_id: str | None = None  # of `video`
    folders: Sequence[str] = ()  # each [MODEL=]DIR
    manifest: Path | None = None
    metadata_root: Path | None = None

    def paired_with(self, entries: Mapping[str, Entry], encoding: str = "") -> list[Pair]:
        if sum(map(bool, (self.video, self.folders, self.manifest))) != 1:
            raise InputError("give one of --video, --videos-dir and --input")
        if self.sample_id and not self.video:
            raise InputError("--sample-id goes with --video")
        if self.metadata_root and self.manifest:
            raise InputError("--metadata-root goes with --video or --videos-dir")
        matcher = Matcher(entries, self.metadata_root)
        if self.video:
            return matcher.one(self.video, self.sample_id)
        if self.manifest:
            return matcher.manifest(self.manifest, encoding)
        return matcher.folders(model_folders(self.folders))


def vgif_job(
    entries: Path,
    videos: Videos,
    question_mode: QuestionMode,
    flags: Mapping[str, Any],
    only: Half | None = None,
) -> Job:
    """`flags` are fields of Settings."""
    source = videos.manifest or entries
    pairs = videos.paired_with(read_entries(entries), flags.get("encoding") or "")
    only = half_of({pair.entry.sample_id: pair.entry for pair in pairs}.values(), only, entries)
    label = "judge" if only == "rubric" else question_mode
    mode = {} if only == "rubric" else {"question_mode": question_mode}
    settings, backends = judged(NAME, METRICS[only], label, {**flags, "input": source})
    samples = [sample_of(p.entry, p.model, p.seed, p.video, p.row, only, **mode) for p in pairs]
    for warning in check_samples(samples, source):
        warn(warning)
    note = caveat(pair.entry for pair in pairs)
    return Job(samples, [NAME], backends, settings, protocol=NAME, caveat=note)


def run_vgif(prepared: PreparedJob) -> Finished:
    name = NAMES[prepared.job.samples[0].field("only")]
    return run_job(prepared, recorded_as={NAME: name}, more_tables=write_diagnostics)
