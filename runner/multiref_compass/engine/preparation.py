"""Gets a job ready on this machine: hashes its files, finds its weights and plans its tasks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from metric_tools.contract import Code, Response, Unscored
from metric_tools.media import Video
from metric_tools.storage.store import Store
from multiref_compass.catalogue.backend import Backend, ReadyBackend, without_weights
from multiref_compass.catalogue.methods import is_edited
from multiref_compass.catalogue.programs import Tool, UserImage
from multiref_compass.console import warn
from multiref_compass.engine.job import Job
from multiref_compass.engine.joined_clips import JoinedClips
from multiref_compass.engine.weights import ready_backends
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.locations import cache_root
from multiref_compass.manifest.checks import shard
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.cache import TaskKeys, result_store
from multiref_compass.planning.planner import Plan, Task, plan_tasks, with_work
from multiref_compass.planning.shortfall import shortfall
from multiref_compass.runtimes import StartError
from multiref_compass.settings import Settings
from multiref_compass.workers.machine import Machine


@dataclass(frozen=True)
class PreparedJob:
    job: Job
    plan: Plan
    machine: Machine
    digests: FileDigests
    # In a dry run: for each file that is not made yet, one that is as long and as large.
    stand_ins: Mapping[str, str] = field(default_factory=dict)

    def fingerprinted(self, sample: Sample) -> Sample:
        files = sample.files_by_field().items()
        hashes = {name: [self.digests.of(path) for path in paths] for name, paths in files}
        return sample.model_copy(update={"file_sha256": hashes})


def prepare(
    job: Job,
    *,
    dry: bool = False,
    machine: Machine | None = None,
    warn: Callable[[str], None] = warn,
) -> PreparedJob:
    """Also says what cannot be scored. A dry run downloads nothing, and plans as if it had."""
    machine = machine or Machine(job.settings)  # an absent runtime or GPU is refused first
    samples, digests = shard(job.samples, *job.settings.shard_numbers()), FileDigests()
    digests.load(path for sample in samples for path in sample.files())
    clips = JoinedClips(samples, digests, job.settings.result_cache)
    needed = with_work(clips.samples, job.metrics, job.backends, digests, job.supplied)
    for name in filter(needed.__contains__, job.backends):
        _check_price(job.backends[name], job.settings)
    is_cached = cache(lambda step: _has_cached_result(step, job, clips.samples, digests))
    backends = ready_backends(job, needed, digests, is_cached, download=not dry)
    for name in filter(needed.__contains__, job.backends):
        backends[name] = _with_image_id(backends[name], machine)
    for warning in _warnings(backends, needed):
        warn(warning)
    for name in needed if dry else ():
        backends[name] = replace(backends[name], unavailable=None, blocked=None)
    plan = plan_tasks(clips.samples, job.metrics, backends, digests, job.supplied)
    clips.provide(plan.tasks, dry=dry)
    if not dry:
        mark_shortfalls(plan.tasks, digests, are_rivals=job.are_rivals)
    # The tasks name what the tools open; the record names the user's own files.
    return PreparedJob(job, replace(plan, samples=samples), machine, digests)


def _has_cached_result(step: str, job: Job, samples: Sequence[Sample], files: FileDigests) -> bool:
    """For a remote judge's step, which has neither weights nor steps of its own."""
    plan = plan_tasks(samples, [step], {step: without_weights(job.backends[step])}, files, {})
    keys = [TaskKeys(files).of(task, ()) for task in plan.tasks if task.decided is None]
    return any(result_store(job.settings.result_cache).get_many(keys))


def _with_image_id(backend: ReadyBackend, machine: Machine) -> ReadyBackend:
    """A user's image is known by its id, since its tag may move."""
    if not isinstance(backend.program, UserImage):
        return backend
    try:
        return replace(backend, image_id=machine.runtime_for(backend).prepare(backend.program))
    except StartError as error:
        return replace(backend, unavailable=Response.unscored(Code.CANNOT_START, str(error)))


def _check_price(backend: Backend, settings: Settings) -> None:
    if settings.max_cost is not None and backend.is_remote_judge and backend.price is None:
        model = backend.judge_model
        raise InputError(
            f"--max-cost needs the price of {model}; "
            f"add --judge-price {model}=INPUT,OUTPUT in USD per million tokens"
        )


def _warnings(backends: Mapping[str, Backend], needed: Collection[str]) -> Iterator[str]:
    programs = {backend.program for backend in backends.values()}
    if edited := sorted(p.name for p in programs if isinstance(p, Tool) and is_edited(p)):
        yield (
            f"{', '.join(edited)}: the code or lock has been edited, so results are cached "
            "apart from the release's, and cannot be compared with them"
        )
    notices: dict[str, list[str]] = defaultdict(list)
    for name, backend in backends.items():
        if problem := backend.unavailable or (backend.blocked if name in needed else None):
            notices[problem.reason].append(name)
    for reason, names in notices.items():
        yield f"{', '.join(names)}: {reason}"


def mark_shortfalls(tasks: Sequence[Task], digests: FileDigests, *, are_rivals: bool) -> None:
    """With `are_rivals`, each clip is also held to the other models' clips of its prompt."""
    owing = [task for task in tasks if task.backend.metric.owes_length and not task.decided]
    # A scorer meets most clips once, and would leave a file for each.
    seconds = _lengths({task.sample.video_path for task in owing}, digests, keep=are_rivals)
    rows = {id(task.sample): task.sample for task in owing if task.sample.video_path in seconds}
    by_prompt: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for sample in rows.values() if are_rivals else ():
        by_prompt[sample.sample_id].add((sample.model_name, sample.video_path))
    found = {}
    for key, sample in rows.items():
        rivals = [seconds[p] for m, p in by_prompt[sample.sample_id] if m != sample.model_name]
        found[key] = shortfall(seconds[sample.video_path], sample.duration, rivals)
    for task in owing:
        task.shortfall = found.get(id(task.sample))


def _lengths(paths: Iterable[str], digests: FileDigests, *, keep: bool) -> dict[str, float]:
    """By path. A clip that cannot be read is left out, and its tools say why."""
    store, seconds = Store(cache_root() / "lengths"), {}
    keys = {path: key for path in paths if (key := digests.of(path))}
    for (path, key), known in zip(keys.items(), store.get_many(list(keys.values())), strict=True):
        try:
            seconds[path] = float(known or Video(path).duration)
        except Unscored:
            continue
        if keep and not (known or digests.has_changed(path)):
            store.put(key, str(seconds[path]).encode())
    return seconds
