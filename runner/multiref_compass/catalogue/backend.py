"""A back end: the program, options and weights that answer one metric or step in one run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from metric_tools import contract
from metric_tools.contract import Code, Response, Unscored
from metric_tools.judging.registry import REMOTE
from metric_tools.models import weights
from metric_tools.serving.spec import Weights
from metric_tools.storage.store import digest
from multiref_compass.catalogue.judges import is_local
from multiref_compass.catalogue.methods import Method, equal_versions, method_of, numbered_method
from multiref_compass.catalogue.metrics import Metric, MetricInfo, WeightFile
from multiref_compass.catalogue.prices import Price
from multiref_compass.catalogue.programs import Program, Tool
from multiref_compass.files.digests import FileDigests

UNKEYED_OPTIONS = ("device", "timeout")  # they say where and how patiently, not what, to compute
# A remote judge's tier changes no answer, but a user's tool may mean another thing by the word.
TIER_OPTION = "tier"
SMALL_JUDGE_GB = 6  # of weights, about 3B parameters; a smaller local judge is only indicative


@dataclass(frozen=True, eq=False)
class Backend:
    """As it was chosen. `ReadyBackend` adds what this machine holds for it."""

    task: str
    metric: Metric
    program: Program | None = None  # None: not covered
    label: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    judge: str = ""
    price: Price | None = None
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    caveat: str = ""  # for every ranking that shows it
    # The answer to every row, where there can be no cache key: not covered, or no weights.
    unavailable: Response | None = None
    # The answer to rows that are not cached: no key for the judge.
    blocked: Response | None = None

    @property
    def is_remote_judge(self) -> bool:
        return self.judge.partition(":")[0] in REMOTE

    @property
    def judge_model(self) -> str:
        return self.judge.partition(":")[2]

    @property
    def tier(self) -> str:
        """Of a remote judge's service."""
        return str(self.options.get(TIER_OPTION, "standard"))

    @property
    def fields(self) -> list[str]:
        """A tool's own needs stay out of the metric's, which key a user's back ends too."""
        own = self.program.spec.reads if isinstance(self.program, Tool) else []
        return list(dict.fromkeys([*self.metric.fields, *own]))

    @property
    def downloads(self) -> list[Weights]:
        if not isinstance(self.program, Tool):
            return []
        spec = self.program.spec
        names = spec.chosen_models(self.options.get("models") or {}).values()
        return [spec.weights_of(name) for name in names if spec.weights_of(name).repo]


@dataclass(frozen=True, eq=False)
class ReadyBackend(Backend):
    weights: dict[str, WeightFile] = field(default_factory=dict)  # by OWNER/REPO/FILE
    weights_gb: float = 0
    image_id: str = ""  # of a user's image

    @property
    def method(self) -> Method:
        if isinstance(self.program, Tool):
            return method_of(self.program, self.task)
        return Method(getattr(self.program, "code_sha256", self.image_id))

    def info(self) -> MetricInfo:
        program = self.program
        unkeyed = (*UNKEYED_OPTIONS, TIER_OPTION) if self.is_remote_judge else UNKEYED_OPTIONS
        return MetricInfo(
            **self.metric.model_dump(exclude={"fields", "skip_when", "judge"}),
            backend=self.label,
            judge=self.judge,
            indicative=is_local(self.judge) and self.weights_gb < SMALL_JUDGE_GB,
            caveat=self.caveat,
            options={k: v for k, v in self.options.items() if k not in unkeyed},
            tool=program.name if program else "",
            code_sha256=getattr(program, "code_sha256", self.image_id),
            lock_sha256=getattr(program, "lock_sha256", ""),
            method_version=self.method.version,
            method_sha256=self.method.sha256,
            weights=self.weights,
        )

    @cached_property
    def identity(self) -> str:
        """All that can change a result, other than the sample and the steps' outputs."""
        return self._identity_under(self.method)

    @cached_property
    def earlier_identities(self) -> list[str]:
        """Those of the versions that give the same scores, whose cached results serve too."""
        name = self.program.name if self.program else ""
        versions = equal_versions(name, self.task, self.method.version)
        return [self._identity_under(numbered_method(name, self.task, v)) for v in versions]

    def _identity_under(self, method: Method) -> str:
        info = self.info()
        hashes = {name: file.sha256 for name, file in info.weights.items()}
        parts = [contract.VERSION, self.task, info.options, method.code, method.lock]
        return digest([*parts, hashes])


def without_weights(backend: Backend) -> ReadyBackend:
    """For a back end that has no work to do."""
    return ReadyBackend(**vars(backend))


def with_weights(backend: Backend, cache: Path, digests: FileDigests) -> ReadyBackend:
    """Hashes the weights. One that is absent or damaged makes the back end unavailable."""
    files: dict[str, WeightFile] = {}
    size = 0
    try:
        for model in backend.downloads:
            if not weights.is_present(model, cache):
                raise Unscored(Code.WEIGHTS_MISSING, f"{model.repo} is not downloaded yet")
            folder = weights.folder_of(model, cache)
            for name, file in _hashed(model, folder, digests):
                files[f"{model.repo}/{name}"] = file
                size += (folder / name).stat().st_size
    except Unscored as missing:
        backend = replace(backend, unavailable=Response.unscored(missing.code, missing.reason))
    return ReadyBackend(**vars(backend), weights=files, weights_gb=size / 1e9)


def _hashed(model: Weights, folder: Path, digests: FileDigests) -> Iterator[tuple[str, WeightFile]]:
    downloaded = weights.downloads(folder)
    for name in weights.files_of(model, folder):
        path, origin = folder / name, downloaded.get(name, {})
        sha256 = digests.of(str(path))
        if sha256 is None or sha256 != model.sha256.get(name, origin.get("sha256", sha256)):
            raise Unscored(
                Code.WEIGHTS_MISSING,
                f"{path} is damaged or is not the published file; "
                f"delete {folder}, so that it is downloaded again{weights.original_of(model)}",
            )
        yield name, WeightFile(sha256=sha256, revision=origin.get("revision", ""))
