"""Decides what a probe scores: which clips, which copies of each, and on which metrics."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from metric_tools.contract import Unscored
from metric_tools.media import Video
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.console import warn
from multiref_compass.cost.budget import Budget, is_paid
from multiref_compass.engine.execution import consulted
from multiref_compass.engine.job import Job
from multiref_compass.engine.joined_clips import JoinedClips
from multiref_compass.engine.preparation import PreparedJob, prepare
from multiref_compass.engine.preview import require_cap
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.files.sheets import read_sheet
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.planner import plan_tasks, with_work
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.copies import Copy, name_copy
from multiref_compass.probe.expectations import Expectations, chosen_changes, load_expectations
from multiref_compass.probe.folder import COPIES, PROBE, Layout
from multiref_compass.probe.needs import Need
from multiref_compass.probe.rows import Rows
from multiref_compass.protocols.multiref.job import job_for, multiref_job
from multiref_compass.settings import Settings

_PAIR_KEY = ("metric", "change", "strength", "sample_id", "model_name")


@dataclass(frozen=True)
class Alteration:
    """One change, at one strength, to one clip."""

    clip: int  # its place among those drawn
    change: str
    strength: str
    metrics: list[str] = field(default_factory=list)  # on which the copy is scored
    copy: Copy | None = None
    lacks: Need | None = None
    failure: str = ""


@dataclass(frozen=True)
class Drawn:
    """What the fixed list and the search both start from."""

    prepared: PreparedJob  # of the clips as they are

    @property
    def samples(self) -> list[Sample]:
        return self.prepared.job.samples

    @property
    def settings(self) -> Settings:
        return self.prepared.job.settings

    @property
    def folder(self) -> Path:
        return self.settings.output

    def job_of(
        self,
        rows: list[Sample],
        is_asked: Callable[[str, Sample], bool],
        digests: FileDigests,
        unmade: Collection[Copy] = (),
    ) -> PreparedJob:
        """A copy needs no back end that its clip does not, so the clips' back ends are ready.

        In a dry run, an `unmade` copy is new to the cache, and its source stands in for it.
        """
        for copy in unmade:
            digests.declare(str(copy.path), copy.path.name)
        digests.load(row.video_path for row in rows)
        job, backends = replace(self.prepared.job, samples=rows), self.prepared.plan.backends
        plan = plan_tasks(rows, job.metrics, backends, digests, job.supplied, is_asked)
        stand_ins = {str(copy.path): copy.source for copy in unmade}
        return PreparedJob(job, plan, self.prepared.machine, digests, stand_ins)

    def require_cap(self, rehearsal: Callable[[Self], PreparedJob]) -> None:
        """Before the folder is claimed, so that a refusal leaves the earlier findings."""
        is_any_paid = any(map(is_paid, self.prepared.plan.backends.values()))
        if is_any_paid and self.settings.max_cost is None:
            with consulted(rehearsal(self)) as execution:
                require_cap(execution, Budget(self.settings))


@dataclass(frozen=True)
class Design(Drawn):
    expectations: Expectations  # of the chosen metrics, under the chosen changes
    trials: list[Alteration]

    @property
    def copies(self) -> list[Copy]:
        return [trial.copy for trial in self.trials if trial.copy]


@dataclass(frozen=True)
class Draw:
    """Which clips to take."""

    count: int
    rows: Collection[int] = ()  # by their numbers in the manifest; none means any


def design_probe(
    settings: Settings, draw: Draw, changes: Sequence[str], *, dry: bool = False
) -> Design:
    """Writes nothing in the output folder. Every refusal comes here, before any copy is made."""
    expectations = _expectations(settings, changes)
    settings = settings.model_copy(update={"metrics": list(expectations)})
    prepared, rows = prepare_clips(settings, draw, PROBE, dry=dry)
    design = Design(prepared, expectations, list(_trials(prepared, expectations, rows)))
    if not (dry or settings.overwrite):
        _refuse_narrower(design)
    return design


def prepare_clips(
    settings: Settings, draw: Draw, layout: Layout, *, dry: bool
) -> tuple[PreparedJob, Rows]:
    """The job of the drawn clips as they are. The output folder must fit `layout`."""
    job = multiref_job(settings)
    files = {path for sample in job.samples for path in sample.files()}
    layout.check(settings.output, [settings.input, *files])
    digests = FileDigests()
    joined = JoinedClips(job.samples, digests, settings.result_cache)
    rows = Rows(joined.samples, settings.seed, digests, joined.require)
    # The run inside the folder serves the findings, so it is they that are guarded.
    of_the_run = settings.model_copy(update={"overwrite": True})
    return prepare(job_for(_drawn(job, rows, draw, digests), of_the_run), dry=dry), rows


def owing_its_length(clip: Sample) -> Sample:
    """So that a far shorter copy owes the rest."""
    return clip.model_copy(update={"duration": clip.duration or Video(clip.video_path).duration})


def _expectations(settings: Settings, changes: Sequence[str]) -> Expectations:
    profile, chosen = load_profile(settings.profile), chosen_changes(changes)
    table = load_expectations(profile, settings.profile)
    metrics = profile.metric_names(settings.metrics)
    if unlisted := [
        metric for metric in metrics if CHANGES.keys().isdisjoint(table.get(metric, ()))
    ]:
        cause = f"nothing is expected of {', '.join(unlisted)}"
        cure = "list its changes under `probe` in the profile"
        if unlisted[0] in settings.metrics:
            raise InputError(f"{cause}; {cure}")
        warn(f"{cause}, so it is not probed; {cure}")
    expectations = {
        metric: expected
        for metric in metrics
        if (expected := {c: must for c, must in table.get(metric, {}).items() if c in chosen})
    }
    if not expectations:
        raise InputError("none of these metrics has an expectation under any of these changes")
    return expectations


def _drawn(job: Job, rows: Rows, draw: Draw, digests: FileDigests) -> list[Sample]:
    uncovered = {name: job.backends[name].unavailable for name in job.metrics}
    if all(uncovered.values()):
        causes = (f"{name}: {why.reason}" for name, why in uncovered.items() if why)
        raise InputError(f"no metric can be probed; {'; '.join(causes)}")
    if unknown := set(draw.rows) - {sample.row for sample in job.samples}:
        raise InputError(f"--rows: there is no row {min(unknown)} to probe; the header is row 1")

    def is_wanted(row: Sample) -> bool:
        is_named = not draw.rows or row.row in draw.rows
        return is_named and bool(with_work([row], job.metrics, job.backends, digests, {}))

    drawn = rows.draw(draw.count, is_wanted)
    for row, fault in sorted(rows.passed_over.items()):
        warn(f"{job.settings.input}: row {row} is passed over: {fault}")
    if not drawn:
        raise InputError(
            f"{job.settings.input}: no row has a clip that can be read, with the prompt and "
            f"references that {' or '.join(job.metrics)} needs"
        )
    return drawn


def _trials(prepared: PreparedJob, expectations: Expectations, rows: Rows) -> Iterator[Alteration]:
    """No copy is made for a metric that is known to give its original no score."""
    settings, planned = prepared.job.settings, prepared.plan.rows
    for index, clip in enumerate(prepared.job.samples):
        for name, change in CHANGES.items():
            tasks = {m: planned[m][index] for m in expectations if name in expectations[m]}
            metrics = [metric for metric, task in tasks.items() if task and not task.decided]
            for strength in change.strengths:
                trial = Alteration(index, name, strength, metrics)
                if not metrics:
                    yield trial
                    continue
                try:
                    material = rows.material(clip, change.all_needs)
                    if isinstance(material, Need):
                        yield replace(trial, lacks=material)
                        continue
                    folder = settings.output.resolve() / COPIES
                    how = (name, strength, material, settings.seed, prepared.digests)
                    source = clip.reference_image_paths[0] if change.reference else clip.video_path
                    yield replace(trial, copy=name_copy(folder, source, *how))
                except Unscored as error:
                    yield replace(trial, failure=error.reason)


def _refuse_narrower(design: Design) -> None:
    """It must compare again every pair that has a score in its folder."""
    if not (path := design.folder / PROBE.details).is_file():
        return
    pairs = {
        (metric, trial.change, trial.strength, *design.samples[trial.clip].identity[:2])
        for trial in design.trials
        for metric in trial.metrics
    }
    rows = [row.cells for row in read_sheet(path, (*_PAIR_KEY, "copy_score")).rows]
    scored = (tuple(cells[name] for name in _PAIR_KEY) for cells in rows if cells["copy_score"])
    if lost := [pair for pair in scored if pair not in pairs]:
        raise InputError(
            f"this probe would delete {len(lost)} of the scores in {design.folder}, such as that "
            f"of {', '.join(filter(None, lost[0]))}. "
            "To go on, choose another --output, or add --overwrite"
        )
