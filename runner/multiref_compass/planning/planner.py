"""Turns samples and back ends into tasks. A task is one question to one tool about one sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from metric_tools.contract import Code, Response
from metric_tools.protocols.multiref import dialogue
from multiref_compass.catalogue.backend import Backend, ReadyBackend
from multiref_compass.catalogue.metrics import SkipRule
from multiref_compass.files.digests import FileDigests
from multiref_compass.manifest.sample import Sample, as_list, names_files
from multiref_compass.planning.shortfall import Shortfall

# A step's results that the user supplies, by step: None leaves the sample to the back end.
SuppliedSteps = Mapping[str, Callable[[Sample], Response | None]]

_may_have_lines = lru_cache(maxsize=64)(dialogue.may_have_lines)
_spoken_lines = lru_cache(maxsize=64)(dialogue.spoken_lines)


def _has_lines(sample: Sample, in_prompt: Callable[[str], object] = _spoken_lines) -> bool:
    if sample.has_speech is False:
        return False
    return bool(in_prompt(sample.prompt) if sample.spoken_lines is None else sample.spoken_lines)


def _nobody_speaks(sample: Sample) -> bool:
    return sample.spoken_lines == [] if sample.has_speech is None else not sample.has_speech


def _asks_for_silence(sample: Sample) -> bool:
    if sample.has_sound is not False or sample.has_music:
        return False
    return not (sample.has_speech or _has_lines(sample))


_SKIP_RULES: dict[SkipRule, tuple[Callable[[Sample], bool], str]] = {
    "no_visual_reference": (
        lambda sample: not (sample.reference_image_paths or sample.reference_video_path),
        "the row has no reference picture or video",
    ),
    "no_reference_audio": (
        lambda sample: not sample.reference_audio_path,
        "the row has no reference audio",
    ),
    "no_speech_wanted": (_nobody_speaks, "has_speech is false, or spoken_lines is empty"),
    "no_sound_wanted": (_asks_for_silence, "has_sound is false, and no speech or music is wanted"),
    "no_spoken_line": (lambda sample: not _has_lines(sample), "the row has no spoken line"),
    "no_quotation": (
        lambda sample: not _has_lines(sample, _may_have_lines),
        "the row has no spoken line",
    ),
}
_ON_SPEECH: set[SkipRule] = {"no_speech_wanted", "no_spoken_line", "no_quotation"}


@dataclass(eq=False, slots=True)
class Task:
    backend: ReadyBackend
    sample: Sample
    order: int  # lower goes first
    steps: tuple["Task", ...] = ()
    decided: Response | None = None  # the answer, where no tool is needed for it
    shortfall: Shortfall | None = None

    def charged(self, response: Response) -> Response:
        """Its row's result, from the tool's."""
        return self.shortfall.charged(response) if self.shortfall else response

    def fields(self) -> list[str]:
        return [name for name in self.backend.fields if not self.sample.lacks(name)]

    def files(self) -> list[str]:
        return _files(self.backend, self.sample)


@dataclass(frozen=True)
class Plan:
    samples: Sequence[Sample]
    backends: Mapping[str, ReadyBackend]
    # For each metric and step, each sample's task. A step has None where no metric needs it.
    rows: dict[str, list[Task | None]]
    tasks: list[Task]  # each once, and a step before the tasks that it feeds


def plan_tasks(
    samples: Sequence[Sample],
    metrics: Sequence[str],
    backends: Mapping[str, ReadyBackend],
    digests: FileDigests,
    supplied: SuppliedSteps,
    is_asked: Callable[[str, Sample], bool] = lambda metric, sample: True,
) -> Plan:
    """The rows of one prompt come together, so that workers and judges reuse its references."""
    plan = Plan(samples, backends, {name: [None] * len(samples) for name in backends}, [])
    by_prompt: dict[tuple[str, str], list[int]] = {}
    for index, sample in enumerate(samples):
        by_prompt.setdefault((sample.sample_id, sample.prompt), []).append(index)
    intact = [all(map(digests.of, sample.files())) for sample in samples]
    askers = {
        name: [name, *(other for other in metrics if name in backends[other].metric.steps)]
        for name in metrics
    }

    def add(name: str, index: int, steps: tuple[Task, ...], decided: Response | None) -> Task:
        task = Task(backends[name], samples[index], len(plan.tasks), steps)
        task.decided = decided or backends[name].unavailable
        if not (task.decided or intact[index]):
            task.decided = _lost_file(task.backend, task.sample, digests)
        plan.tasks.append(task)
        plan.rows[name][index] = task
        return task

    def is_supplied(step: str, index: int) -> bool:
        return step in supplied and bool(supplied[step](samples[index]))

    def fed(name: str, index: int, shared: dict[str, Task], decided: Response | None) -> Task:
        steps = () if decided or backends[name].unavailable else backends[name].metric.steps
        # With no judge, a row has a checklist only if the user supplied one.
        needed = [s for s in steps if backends[s].program or is_supplied(s, index)]
        return add(name, index, tuple(step_task(step, index, shared) for step in needed), decided)

    def step_task(name: str, index: int, shared: dict[str, Task]) -> Task:
        task = plan.rows[name][index] or shared.get(name)
        if task is None:
            given = supplied[name](samples[index]) if name in supplied else None
            task = fed(name, index, shared, given)
            of_one_clip = {"video_path", "rewritten_prompt", *samples[index].own}
            if of_one_clip.isdisjoint(task.backend.metric.fields):  # it is about the prompt
                shared[name] = task
        plan.rows[name][index] = task
        return task

    for indices in by_prompt.values():
        shared: dict[str, Task] = {}
        for index in indices:
            sample = samples[index]
            for name in metrics:
                if plan.rows[name][index]:  # as the step of a companion
                    continue
                skip = _skip(backends[name], sample, digests, supplied)
                if not (skip or any(is_asked(asker, sample) for asker in askers[name])):
                    skip = _unscored(Code.NOT_APPLICABLE, "this metric was not asked of this row")
                fed(name, index, shared, skip)
    return plan


def with_work(
    samples: Sequence[Sample],
    metrics: Sequence[str],
    backends: Mapping[str, Backend],
    digests: FileDigests,
    supplied: SuppliedSteps,
) -> set[str]:
    """The metrics and steps for which some row needs a tool, or a result in the cache."""

    def needs(metric: str, name: str, sample: Sample) -> bool:
        return not (
            _skip(backends[metric], sample, digests, supplied)
            or (name in supplied and supplied[name](sample))
            or _lost_file(backends[name], sample, digests)
        )

    return {
        name
        for metric in metrics
        for name in (metric, *backends[metric].metric.steps)
        if any(needs(metric, name, sample) for sample in samples)
    }


def _skip(
    backend: Backend, sample: Sample, digests: FileDigests, supplied: SuppliedSteps
) -> Response | None:
    if backend.program is None:
        return backend.unavailable
    metric = backend.metric
    # A checklist that the user wrote overrules what the prompt's wording suggests.
    edited = (
        "checklist" in metric.steps and "checklist" in supplied and supplied["checklist"](sample)
    )
    # The row's own word on its speech overrules both.
    stated = sample.has_speech is False or sample.spoken_lines is not None
    for rule in metric.skip_when:
        if edited and not (stated and rule in _ON_SPEECH):
            continue
        applies, reason = _SKIP_RULES[rule]
        if applies(sample):
            return _unscored(Code.NOT_APPLICABLE, reason)
    if sample.not_entered == "all":
        return _unscored(Code.NOT_ENTERED, "the model is not entered on this prompt")
    if sample.not_entered == "sound" and metric.needs_sound:
        return _unscored(Code.NOT_ENTERED, "the model is entered as making no sound")
    if "video_path" in metric.fields and not digests.exists(sample.video_path):
        return _unscored(Code.OUTPUT_MISSING, "there is no video")
    return None


def _files(backend: Backend, sample: Sample) -> list[str]:
    fields = filter(names_files, backend.metric.fields)
    return [path for name in fields for path in as_list(sample.field(name))]


def _lost_file(backend: Backend, sample: Sample, digests: FileDigests) -> Response | None:
    for path in _files(backend, sample):
        if digests.of(path) is None:
            return _unscored(Code.BAD_MEDIA, f"{path} is missing or cannot be read")
    return None


_unscored = lru_cache(maxsize=1024)(Response.unscored)
