"""A profile picks the back end of each metric (docs/profiles.md)."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, ValidationError, model_validator

from metric_tools.contract import explain
from multiref_compass.catalogue.metrics import (
    Companion,
    Entry,
    Expected,
    Metric,
    SkipRule,
    catalogue,
)
from multiref_compass.catalogue.programs import tool, tool_names
from multiref_compass.errors import InputError, did_you_mean, refuse
from multiref_compass.files.yaml_document import read_yaml
from multiref_compass.locations import MANIFESTS
from multiref_compass.manifest.sample import COLUMNS, IDENTITY, OwnColumns

# A metric's name becomes a folder's.
MetricName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,63}$")]


class Choice(Entry):
    """What computes one metric or step. With no tool, image or command, the judge does."""

    tool: str = ""
    image: str = ""
    command: list[str] = []
    label: str = ""  # the back end's name in every row and table
    options: dict[str, Any] = {}
    # These replace the catalogue's, for a back end that works differently.
    fields: list[str] | None = None
    skip_when: list[SkipRule] | None = None
    steps: list[str] | None = None
    comparable: bool = True  # false: no column is on the paper's scale
    unless_judged: bool = False  # a judge that can do the task does it instead, if the run has one
    # What an image or command needs; our tools declare theirs in tool.toml.
    memory_gb: float = Field(1, ge=0)
    threads: int = Field(1, ge=0)
    gpu_memory_gb: float = Field(0, ge=0)
    network: bool = False

    @model_validator(mode="after")
    def _one_program(self) -> Self:
        if sum(map(bool, (self.tool, self.image, self.command))) > 1:
            raise ValueError("name only one of tool, image and command")
        return self


class Profile(Entry):
    extends: str = ""
    caveat: str = ""  # repeated in every table
    judge: str = "gemini"
    backends: dict[str, Choice | None] = {}  # null: not covered
    metrics: dict[MetricName, Metric] = {}  # its own, beside the catalogue's
    probe: dict[str, Expected] = {}  # by metric, in place of manifests/probe.yaml's entry

    def all_metrics(self) -> dict[str, Metric]:
        return {**catalogue().metrics, **catalogue().companions, **self.metrics}

    def metric_names(self, asked: list[str]) -> list[str]:
        """`all` stands for every metric but the companions, and `companions` for those."""
        known = sorted(self.all_metrics())
        sets = {name: [name] for name in known}
        sets.setdefault("companions", list(self.companions()))
        sets["all"] = sorted(catalogue().metrics | self.metrics)
        for name in asked:
            if name not in sets:
                hint = did_you_mean(name, sets)
                raise InputError(f"there is no metric '{name}'{hint}; there are {', '.join(known)}")
        return list(dict.fromkeys(name for word in asked or ["all"] for name in sets[word]))

    def unnamed(self, asked: list[str]) -> set[str]:
        """The metrics that are asked for only through `all`."""
        return set(self.metric_names([])).difference(asked) if asks_for_all(asked) else set()

    def companions(self) -> dict[str, Companion]:
        """A metric of the profile's own takes the place of one with its name."""
        return {n: entry for n, entry in catalogue().companions.items() if n not in self.metrics}

    def metric(self, name: str) -> Metric:
        """The entry of a metric or step, as this profile's back end needs it."""
        metric = (catalogue().steps | self.all_metrics())[name]
        choice = self.backends.get(name) or Choice()
        changes = choice.model_dump(include={"fields", "skip_when", "steps"}, exclude_none=True)
        if not choice.comparable:
            changes["paper_scale"] = None
        return metric.model_copy(update=changes)

    def own_columns(self, asked: list[str]) -> OwnColumns:
        """A metric that is not asked for, or not covered, needs none of its own."""
        covered = [name for name in self.metric_names(asked) if self.backends.get(name, True)]
        used = {*covered, *(step for name in covered for step in self.metric(name).steps)}
        readers: dict[str, list[str]] = {}
        for name in catalogue().steps | self.all_metrics():
            for column in self.metric(name).fields:
                if column not in COLUMNS:
                    readers.setdefault(column, []).extend([name] * (name in used))
        return readers


def asks_for_all(metrics: list[str]) -> bool:
    return not metrics or "all" in metrics


def load_profile(name: str) -> Profile:
    """`name` is one of ours, or the path of a YAML file."""
    ours = {path.stem: path for path in (MANIFESTS / "profiles").glob("*.yaml")}
    path = ours.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"no profile '{name}': name {' or '.join(sorted(ours))}, or a YAML file")
    profile = _parse(path)
    if profile.extends:
        if profile.extends not in ours:
            raise InputError(f"{path}: 'extends' must be {' or '.join(sorted(ours))}")
        parent = _parse(ours[profile.extends])
        own = {field: getattr(profile, field) for field in profile.model_fields_set}
        profile = parent.model_copy(update=own | {"backends": parent.backends | profile.backends})
    steps = catalogue().steps
    known = steps | profile.all_metrics()
    unknown = [name for name in profile.backends if name not in known]
    refuse(path, [f"there is no metric '{name}'{did_you_mean(name, known)}" for name in unknown])
    used = {step for name in profile.all_metrics() for step in profile.metric(name).steps}
    refuse(path, [f"there is no step '{step}'" for step in sorted(used - steps.keys())])
    fields = {field for name in known for field in profile.metric(name).fields}
    why = "an id or a name must not move a score"
    refuse(path, [f"a task cannot have the field '{f}': {why}" for f in IDENTITY if f in fields])
    for name, companion in profile.companions().items():
        if name not in profile.backends:
            backends = profile.backends | {name: _companions_choice(name, companion, profile)}
            profile = profile.model_copy(update={"backends": backends})
    expected = {name: entry.probe for name, entry in profile.companions().items() if entry.probe}
    return profile.model_copy(update={"probe": expected | profile.probe})


def _companions_choice(name: str, companion: Companion, profile: Profile) -> Choice | None:
    """The metric that it reuses becomes its last step, and lends it its workers."""
    source = profile.backends.get(companion.reuses)
    if source and source.tool in tool_names() and name in tool(source.tool).spec.methods:
        reused = profile.metric(companion.reuses)
        return Choice(
            **source.model_dump(include={"tool", "label", "options"}),
            skip_when=list(dict.fromkeys([*companion.skip_when, *reused.skip_when])),
            steps=[*reused.steps, companion.reuses],
        )
    return Choice(**companion.default) if companion.default else None


def _parse(path: Path) -> Profile:
    try:
        profile = Profile.model_validate(read_yaml(path))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    for choice in filter(None, profile.backends.values()):
        choice.command[:] = [
            str(path.absolute().parent / word) if word.startswith("./") else word
            for word in choice.command
        ]
    return profile
