"""Scores one round of copies after another, as ordinary jobs on workers that stay."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from metric_tools.contract import Unscored, Usage
from metric_tools.media import Video
from metric_tools.storage.store import Store, digest, file_digest
from multiref_compass.cost.budget import Budget
from multiref_compass.engine import recording
from multiref_compass.engine.execution import Execution, consulted
from multiref_compass.engine.preparation import PreparedJob
from multiref_compass.engine.progress import progress
from multiref_compass.files.digests import FileDigests, MadeFiles
from multiref_compass.locations import cache_root
from multiref_compass.planning.shortfall import shortfall
from multiref_compass.probe.copies import Copy, make_copies, name_edited, threads_for
from multiref_compass.probe.design import owing_its_length
from multiref_compass.probe.findings import Reading
from multiref_compass.probe.folder import COPIES
from multiref_compass.probe.recipes.reel import Reels
from multiref_compass.probe.rows import Material
from multiref_compass.probe.search.design import Search
from multiref_compass.probe.search.gains import Chain, Question, Readings
from multiref_compass.runs.record import Work
from multiref_compass.workers.warm_pool import WarmPool


class Note(BaseModel):
    """All that is needed of a copy to find its scores, so that it need not be made again."""

    sha256: str
    seconds: float


class Bench:
    def __init__(self, search: Search) -> None:
        self.work = Work(usage=Usage(cost_usd=0))
        self.provenance = recording.provenance(search.prepared.plan)
        self.copy_of = cache(self._name)
        self._search, self._settings = search, search.settings
        self._originals = list(map(owing_its_length, search.samples))
        self._folder = search.folder.resolve() / COPIES
        self._notes, self._reels = Store(cache_root() / "copies"), Reels(self._folder)

    @contextmanager
    def working(self) -> Iterator[Callable[[Sequence[Question]], Readings]]:
        """Gives the function that scores. All its calls share the workers, and one budget."""
        machine = self._search.prepared.machine
        inputs = {Path(path).parent for sample in self._originals for path in sample.files()}
        folders, budget = sorted({self._folder, *inputs}), Budget(self._settings)
        with WarmPool(
            machine.runtime_for, machine.capacity, self._settings, folders, budget
        ) as pool:
            yield lambda questions: self._score(questions, pool)

    def recall(self, questions: Sequence[Question]) -> dict[Question, Reading]:
        """What the cache can answer, with no copy on the disk."""
        readings, notes = {}, {}
        for chain, metric in questions:
            try:
                if stored := self._notes.get(self._key(chain)):
                    notes[chain] = Note.model_validate_json(stored)
            except Unscored as fault:
                readings[chain, metric] = Reading.not_made(fault.reason)
        digests = FileDigests()
        for chain, note in notes.items():
            digests.declare(str(self.copy_of(chain).path), note.sha256)
        known = [question for question in questions if question[0] in notes]
        prepared = self._job(known, digests, notes)
        with consulted(prepared) as execution:
            self.work.tasks_cached += execution.work.tasks_cached
            found = self._read(known, prepared, execution)
        return readings | {each: r for each, r in found.items() if not r.is_error}

    def make(self, chains: Collection[Chain]) -> dict[Chain, str]:
        """Returns why each that failed did."""
        copies = {chain: self.copy_of(chain) for chain in chains}
        failed = make_copies(copies.values(), threads_for(self._settings.workers), self._reels)
        return {chain: failed[copy.path] for chain, copy in copies.items() if copy.path in failed}

    def on_disk(self) -> set[Path]:
        return set(self._folder.iterdir())

    def remove(self, *, but: set[Path]) -> None:
        """A file is ours only if it has the checksum that was noted when it was written."""
        for path in filter(MadeFiles(cache_root()).is_intact, self.on_disk() - but):
            path.unlink()

    def rehearsal(self, questions: Sequence[Question]) -> PreparedJob:
        """The job that would answer them, for an estimate."""
        unmade = [copy for copy in map(self.copy_of, _chains(questions)) if not copy.path.is_file()]
        return self._job(questions, FileDigests(), {}, unmade)

    def _score(self, questions: Sequence[Question], pool: WarmPool) -> Readings:
        readings = self.recall(questions)
        lacking = [question for question in questions if question not in readings]
        chains = _chains(lacking)
        failures = self.make(chains)
        notes = {chain: self._noted(chain) for chain in chains if chain not in failures}
        readings |= {q: Reading.not_made(failures[q[0]]) for q in lacking if q[0] in failures}
        if not (made := [question for question in lacking if question[0] in notes]):
            return readings
        # It knows the weights as they were at the start; a copy may be made anew in any round.
        prepared = self._job(made, deepcopy(self._search.prepared.digests), notes)
        with consulted(prepared) as execution:
            execution.require_cache()
            execution.work.usage = self.work.usage
            pool.renew({task.backend for task in execution.unanswered() if not task.decided})
            with progress(prepared.plan, execution.answered_counts()) as shown:
                execution.run(pool, shown)
            self.work.usage, self.work.workers_started = execution.work.usage, len(pool.logs)
            self.work.tasks_run += execution.work.tasks_run
            self.work.tasks_cached += execution.work.tasks_cached
            return readings | self._read(made, prepared, execution)

    def _name(self, chain: Chain) -> Copy:
        search, sample = self._search, self._search.samples[chain.clip]
        material = search.rows.material(sample, chain.recipe.needs)
        assert isinstance(material, Material)
        digests = search.prepared.digests
        return name_edited(self._folder, sample.video_path, chain.recipe, material, digests)

    def _key(self, chain: Chain) -> str:
        return digest(self.copy_of(chain).path.name)

    def _noted(self, chain: Chain) -> Note:
        path = self.copy_of(chain).path
        note = Note(sha256=file_digest(path), seconds=Video(str(path)).duration)
        self._notes.put(self._key(chain), note.model_dump_json().encode())
        return note

    def _job(
        self,
        questions: Sequence[Question],
        digests: FileDigests,
        notes: Mapping[Chain, Note],
        unmade: Collection[Copy] = (),
    ) -> PreparedJob:
        """It has a row for each chain, in their order. No row is another's rival."""
        asked, chains, samples = set(questions), _chains(questions), []
        for row, chain in enumerate(chains):
            path, original = self.copy_of(chain).path, self._originals[chain.clip]
            names = {"sample_id": f"row{original.row}", "model_name": path.stem, "row": row}
            samples.append(original.model_copy(update=names | {"video_path": str(path)}))
        prepared = self._search.job_of(
            samples, lambda metric, sample: (chains[sample.row], metric) in asked, digests, unmade
        )
        for task in prepared.plan.tasks:
            if task.backend.metric.owes_length and (note := notes.get(chains[task.sample.row])):
                task.shortfall = shortfall(note.seconds, task.sample.duration, ())
        return prepared

    def _read(
        self, questions: Sequence[Question], prepared: PreparedJob, execution: Execution
    ) -> dict[Question, Reading]:
        """An unanswered task reads as an error."""
        rows = {chain: row for row, chain in enumerate(_chains(questions))}
        readings = {}
        for chain, metric in questions:
            task = prepared.plan.rows[metric][rows[chain]]
            assert task is not None
            readings[chain, metric] = Reading.of(task.charged(execution.result(task).response))
        return readings


def _chains(questions: Sequence[Question]) -> list[Chain]:
    return list(dict.fromkeys(chain for chain, _ in questions))
