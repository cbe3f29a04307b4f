"""What one score rests on, in short: enough to tell whether two scores may be compared.

A scorer's table has no run folder beside it, so each of its rows carries this.
"""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel, ConfigDict

from metric_tools.storage.store import digest
from multiref_compass.catalogue.metric_info import MetricInfo
from multiref_compass.manifest.asking import prompt_key, question_of
from multiref_compass.manifest.sample import Identity, Sample
from multiref_compass.runs.differences import setup_of
from multiref_compass.runs.judge_versions import CHECKLIST, JudgeVersions
from multiref_compass.runs.record import Record

HASH_LENGTH = 12


class Provenance(BaseModel):
    """A metric's. That of one of its rows also has the last three, and its own judge versions."""

    model_config = ConfigDict(frozen=True)

    backend: str
    judge: str = ""
    indicative: bool = False
    method: str = ""  # a hash of the method versions, options and weights, its steps' included
    judge_versions: tuple[str, ...] = ()
    caveat: str = ""  # the profile's
    weakness: str = ""  # the back end's
    inputs: str = ""  # a hash of the prompt and the references
    checklist: str = ""
    prompt: str = ""  # its `prompt_key`


class Provenances:
    """Those of one run. The samples have their files' hashes."""

    def __init__(
        self,
        infos: Mapping[str, MetricInfo],
        samples: Iterable[Sample],
        records: Iterable[Record],
        caveat: str,
    ) -> None:
        self.metrics = {name: _of_metric(name, infos, caveat) for name in infos}
        self._checked = {name for name, info in infos.items() if CHECKLIST in info.steps}
        self._infos, self._versions = infos, JudgeVersions()
        self.inputs: dict[Identity, str] = {}
        self.checklists: dict[Identity, str] = {}
        self._keys: dict[Identity, str] = {}
        for sample in samples:
            self.inputs[sample.identity] = _inputs(sample)
            # A scorer's rows may leave their prompts out, and are not one prompt for that.
            self._keys[sample.identity] = prompt_key(sample) if sample.prompt.strip() else ""
            self._versions.add_sample(sample)
        is_judged = any(info.model_versions for info in infos.values())
        for record in records if self._checked or is_judged else ():
            self._versions.add(record)
            if record.metric == CHECKLIST and record.output:
                self.checklists[record.identity] = _short(record.output)

    def of(self, metric: str, row: Identity) -> Provenance:
        own = {
            "inputs": self.inputs[row],
            "checklist": self.checklists.get(row, "") if metric in self._checked else "",
            "prompt": self._keys[row],
            "judge_versions": self._versions.of(metric, self._infos[metric], row),
        }
        return self.metrics[metric].model_copy(update=own)


def _of_metric(name: str, infos: Mapping[str, MetricInfo], caveat: str) -> Provenance:
    info = infos[name]
    # Checklists are compared themselves, so it does not matter who made them.
    steps = [infos[step] for step in info.steps if step != CHECKLIST and step in infos]
    return Provenance(
        backend=info.backend,
        judge=info.judge,
        indicative=info.indicative,
        method=_short([[setup_of(part), part.method] for part in (info, *steps)]),
        judge_versions=tuple(sorted({v for part in (info, *steps) for v in part.model_versions})),
        caveat=caveat,
        weakness=info.caveat,
    )


def _inputs(sample: Sample) -> str:
    """Empty fields are left out, so that a new column does not change a stored table's hashes."""
    asked = question_of(sample).items()
    return _short({field: value for field, value in asked if value not in (None, "", ())})


def _short(value: object) -> str:
    return digest(value)[:HASH_LENGTH]
