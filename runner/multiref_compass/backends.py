"""A back end: the program, options and weights that answer one metric or step in one run."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from metric_tools import contract, weights
from metric_tools.contract import Code, Response, Unscored
from metric_tools.spec import ToolSpec, Weights
from metric_tools.store import digest
from multiref_compass.catalogue import Metric
from multiref_compass.console import say
from multiref_compass.digests import FileDigests
from multiref_compass.errors import InputError
from multiref_compass.judges.choice import choose_judge, judge_options, judge_secrets
from multiref_compass.judges.prices import FREE, Price, price_of
from multiref_compass.methods import Method, method_of
from multiref_compass.profiles import Choice, Profile
from multiref_compass.runs.record import MetricInfo, WeightFile
from multiref_compass.settings import Settings
from multiref_compass.toolbox import Program, Tool, UserCommand, UserImage, tool

STABLE_FACE = "stable_speaking_frontal_face"
UNKEYED_OPTIONS = ("device", "timeout")  # they say where and how patiently, not what, to compute
SMALL_JUDGE_GB = 6  # of weights, about 3B parameters; a smaller local judge is only indicative


@dataclass(eq=False)
class Backend:
    task: str
    metric: Metric
    program: Program | None = None  # None: not covered
    label: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    judge: str = ""
    price: Price | None = None
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    # The answer to every row, where there can be no cache key: not covered, or no weights.
    unavailable: Response | None = None
    # The answer to rows that are not cached: no key for the judge.
    blocked: Response | None = None
    weights: dict[str, WeightFile] = field(default_factory=dict)
    weights_gb: float = 0
    image_id: str = ""  # of a user's image

    @property
    def is_remote_judge(self) -> bool:
        return bool(self.judge) and not self.judge.startswith("local:")

    @property
    def downloads(self) -> list[Weights]:
        if not isinstance(self.program, Tool):
            return []
        spec = self.program.spec
        names = spec.chosen_models(self.options.get("models") or {}).values()
        return [spec.weights_of(name) for name in names if spec.weights_of(name).repo]

    def find_weights(self, cache: Path, digests: FileDigests, *, download: bool = True) -> None:
        """Fetch and hash the weights. A failure makes the back end unavailable."""
        try:
            for model in self.downloads:
                if not weights.is_present(model, cache):
                    if not download:
                        raise Unscored(Code.WEIGHTS_MISSING, f"{model.repo} is not downloaded yet")
                    say(f"{self.task}: downloading {model.repo}")
                self._hash_weights(model, weights.fetch(model, cache), digests)
        except Unscored as missing:
            self.unavailable = Response.unscored(missing.code, missing.reason)

    @property
    def method(self) -> Method:
        if isinstance(self.program, Tool):
            return method_of(self.program, self.task)
        return Method(getattr(self.program, "code_sha256", self.image_id))

    def info(self) -> MetricInfo:
        program = self.program
        return MetricInfo(
            **self.metric.model_dump(exclude={"fields", "skip_when", "judge"}),
            backend=self.label,
            judge=self.judge,
            indicative=self.judge.startswith("local:") and self.weights_gb < SMALL_JUDGE_GB,
            options={k: v for k, v in self.options.items() if k not in UNKEYED_OPTIONS},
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
        info = self.info()
        hashes = {name: file.sha256 for name, file in info.weights.items()}
        parts = [contract.VERSION, self.task, info.options, self.method.code, self.method.lock]
        return digest([*parts, hashes])

    def _hash_weights(self, model: Weights, folder: Path, digests: FileDigests) -> None:
        downloaded = weights.downloads(folder)
        for name in weights.files_of(model, folder):
            path, origin = folder / name, downloaded.get(name, {})
            sha256 = digests.of(str(path))
            if sha256 is None or sha256 != model.sha256.get(name, origin.get("sha256", sha256)):
                raise Unscored(
                    Code.WEIGHTS_MISSING,
                    f"{path} is damaged or is not the published file; "
                    f"delete {folder}, so that it is downloaded again",
                )
            file = WeightFile(sha256=sha256, revision=origin.get("revision", ""))
            self.weights[f"{model.repo}/{name}"] = file
            self.weights_gb += path.stat().st_size / 1e9


def choose_backends(
    names: Iterable[str], profile: Profile, settings: Settings
) -> dict[str, Backend]:
    """The back ends of these metrics, and then of their steps."""
    backends = {name: _backend(name, profile, settings) for name in names}
    steps = [step for b in backends.values() if b.program for step in b.metric.steps]
    backends |= {step: _backend(step, profile, settings) for step in dict.fromkeys(steps)}
    for backend in backends.values():
        for step in backend.metric.steps if backend.program else ():
            if backends[step].program is None:  # then neither is the metric covered
                backend.program, backend.label = None, ""
                backend.unavailable = backends[step].unavailable
    return backends


def _backend(name: str, profile: Profile, settings: Settings) -> Backend:
    metric = profile.metric(name)
    steps = [step for step in metric.steps if step not in _steps_turned_off(settings)]
    backend = Backend(name, metric.model_copy(update={"steps": steps}))
    choice = profile.backends.get(name, Choice())
    if choice is not None and (program := _program(choice)):
        backend.program, backend.label = program, choice.label or program.name
        backend.options = (
            {"seed": settings.seed} | choice.options | _flag_options(program, settings)
        )
    elif choice is not None and metric.judge:
        _use_judge(backend, choice, profile, settings)
    else:
        reason = f"the profile {Path(settings.profile).stem} has no back end for it"
        backend.unavailable = Response.unscored(Code.NOT_COVERED, reason)
    return backend


def _use_judge(backend: Backend, choice: Choice, profile: Profile, settings: Settings) -> None:
    judging = backend.metric.judge
    assert judging is not None
    judge = choose_judge(settings.judge or profile.judge, judging, settings)
    if judging.hears and not judge.hears:
        reason = f"it needs a judge that hears, and {judge} does not"
        if backend.task == STABLE_FACE:
            reason += "; --disable-stable-face-filter scores lip sync without it"
        backend.unavailable = Response.unscored(Code.NOT_COVERED, reason)
        return
    backend.program, backend.label, backend.judge = judge.tool, choice.label or "judge", str(judge)
    options = judge_options(judge, judging, settings)
    if backend.task == STABLE_FACE and (
        floor := settings.number("STABLE_SPEAKING_FRONTAL_MIN_SCORE")
    ):
        options["min_face_score"] = floor
    backend.options = {"seed": settings.seed} | choice.options | options
    is_local = judge.provider == "local"
    backend.price = FREE if is_local else price_of(judge.model, settings.judge_price, date.today())
    try:
        backend.secrets = judge_secrets(judge, settings)
    except Unscored as missing:
        backend.blocked = Response.unscored(missing.code, missing.reason)


def _program(choice: Choice) -> Program | None:
    needs = choice.model_dump(include={"memory_gb", "threads", "gpu_memory_gb", "network"})
    spec = ToolSpec(summary=choice.label, **needs)
    if choice.image:
        return UserImage(choice.image, spec)
    if choice.command:
        return UserCommand(tuple(choice.command), spec)
    return tool(choice.tool) if choice.tool else None


def _steps_turned_off(settings: Settings) -> list[str]:
    off = {
        STABLE_FACE: settings.disable_stable_face_filter,
        "paste_artifact": settings.disable_auto_paste or settings.paste_per_sample,
    }
    return [step for step, is_off in off.items() if is_off]


def _flag_options(program: Program, settings: Settings) -> dict[str, Any]:
    """The original's flags and variables that belong to one tool."""
    if program.name == "speaker":
        seconds, device = settings.voice_timbre_min_speech_sec, settings.voice_timbre_device
        flags = {"min_speech_sec": seconds, "device": device}
        return {name: value for name, value in flags.items() if value is not None}
    if program.name == "syncnet" and (named := settings.variables.get("VSLS_DEVICE")):
        if named not in ("auto", "cpu", "cuda"):
            raise InputError(f"VSLS_DEVICE is '{named}'; write auto, cpu or cuda, and use --gpus")
        return {"device": named}
    return {}
