"""What scores rest on: enough to tell whether two of them may be compared."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from metric_tools.storage.store import digest
from multiref_compass.catalogue.methods import equal_versions, numbered_method, version_in
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.manifest.asking import question_of
from multiref_compass.manifest.sample import Identity, Sample
from multiref_compass.runs.folder import Run
from multiref_compass.runs.judge_versions import CHECKLIST
from multiref_compass.runs.record import Length

HASH_LENGTH = 12

Hashes = tuple[str, ...]  # of one thing, in each form in which it may have been stored


class Provenance(BaseModel):
    """A scorer's table has no run folder beside it, so each of its scores carries this.

    Saved tables hold these hashes, so what goes into them must never change.
    """

    model_config = ConfigDict(frozen=True)

    backend: str
    judge: str = ""
    indicative: bool = False
    group: str = ""
    method: str = ""  # a hash of the method versions, options and weights, its steps' included
    equal_methods: Hashes = ()  # the same hash, under the other versions that give equal scores
    caveat: str = ""  # the profile's
    weakness: str = ""  # the back end's
    # The rest are of one row.
    judge_versions: tuple[str, ...] = ()
    inputs: str = ""  # a hash of the prompt and the references
    checklist: str = ""
    prompt: str = ""  # its `prompt_key`
    length: Length | None = None

    @classmethod
    def of(cls, metric: str, infos: Mapping[str, MetricInfo], caveat: str = "") -> Self:
        info = infos[metric]
        tasks = [task for task in (metric, *info.steps) if task != CHECKLIST and task in infos]
        setups = [setup_of(infos[task]) | weights_of(infos[task]) for task in tasks]
        choices = product(*(_equal_methods(task, infos[task]) for task in tasks))
        own, *equal = (short_hash(list(zip(setups, methods, strict=True))) for methods in choices)
        labels = info.model_dump(include={"backend", "judge", "indicative", "group"})
        return cls(**labels, method=own, equal_methods=equal, caveat=caveat, weakness=info.caveat)


@dataclass(frozen=True)
class Conditions:
    """How one model's rows were scored, or are about to be, as far as their source tells."""

    name: str = ""  # for a message about several
    run: Run | None = None
    release: str = ""
    infos: Mapping[str, MetricInfo] = field(default_factory=dict)  # by task; a table has none
    idle: Collection[str] = ()  # tasks with no work, which never looked at weights or an image
    provenances: dict[str, set[Provenance]] = field(default_factory=dict)  # by metric
    judge_versions: dict[str, set[str]] = field(default_factory=dict)  # by task
    facts: Mapping[tuple[str, str], object] = field(default_factory=dict)  # by task and name
    inputs: dict[Identity, Hashes] = field(default_factory=dict)
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)  # by their hash
    checklists: dict[Identity, Hashes] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run) -> Self:
        """Of its tasks, and not yet of any row."""
        infos = run.config.provenance
        idle = {task for task, info in infos.items() if not info.environments}
        return cls(run=run, release=run.config.release, infos=infos, idle=idle)

    def add_sample(self, sample: Sample) -> None:
        """It has its files' hashes."""
        key, question = hashed_question(sample)
        self.inputs[sample.identity], self.questions[key] = (key,), question

    def add_checklist(self, row: Identity, output: Mapping[str, Any]) -> None:
        """One that is read back from a file has empty lists, which it may have lacked when made."""
        filled = {key: value for key, value in output.items() if value != []}
        self.checklists[row] = short_hash(output), short_hash(filled)

    def knows_weights(self, task: str) -> bool:
        return task not in self.idle or bool(self.infos[task].weights)

    def for_metrics(self, metrics: Mapping[str, MetricInfo]) -> Self:
        """Only what bears on these, with a run's tasks also in the terms of a table."""
        tasks = [*metrics, *(step for info in metrics.values() for step in info.steps)]
        infos = {t: self.infos[t] for t in tasks if t in self.infos and t != CHECKLIST}
        provenances = {name: own for name, own in self.provenances.items() if name in metrics}
        versions = {name: own for name, own in self.judge_versions.items() if name in metrics}
        for task, info in infos.items():
            of_steps = [
                v for step in info.steps if step in infos for v in infos[step].model_versions
            ]
            versions[task] = set(info.model_versions or of_steps)
            if task in metrics and self.knows_weights(task):
                provenances[task] = {Provenance.of(task, infos)}
        return replace(
            self,
            infos=infos,
            provenances=provenances,
            judge_versions=versions,
            facts={key: value for key, value in self.facts.items() if key[0] in metrics},
            checklists=self.checklists if CHECKLIST in tasks else {},
        )


def setup_of(info: MetricInfo) -> dict[str, Any]:
    """With the method and the weights, all that can change a score.

    Devices and images cannot, beyond rounding.
    """
    options = {f"option {key}": value for key, value in info.options.items()}
    names = {"back end": info.backend, "judge": info.judge}
    return {**names, "list of steps": info.steps, "tool": info.tool, **options}


def weights_of(info: MetricInfo) -> dict[str, Any]:
    return {f"weight file {file}": weight.sha256 for file, weight in info.weights.items()}


def hashed_question(sample: Sample) -> tuple[str, dict[str, Any]]:
    """Empty fields are left out, so that a new column does not change a stored table's hashes."""
    asked = {k: value for k, value in question_of(sample).items() if value not in (None, "", ())}
    return short_hash(asked), asked


def short_hash(value: object) -> str:
    return digest(value)[:HASH_LENGTH]


def _equal_methods(task: str, info: MetricInfo) -> list[str]:
    """Its own hash, and then those of the other versions that give the same scores."""
    equal = equal_versions(info.tool, task, version_in(info, task))
    return [info.method, *(numbered_method(info.tool, task, v).sha256 for v in equal)]
