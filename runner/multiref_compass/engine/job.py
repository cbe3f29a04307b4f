"""A job: what every protocol makes of its inputs, and the runner takes from there."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from multiref_compass.catalogue.backend import Backend
from multiref_compass.manifest.sample import Sample
from multiref_compass.planning.planner import SuppliedSteps
from multiref_compass.settings import Settings


@dataclass(frozen=True)
class Job:
    """What to score, and with what."""

    samples: list[Sample]  # before sharding
    metrics: list[str]
    backends: Mapping[str, Backend]  # of the metrics, then of their steps
    settings: Settings
    supplied: SuppliedSteps = field(default_factory=dict)
    protocol: str = "multiref"
    caveat: str = ""
    optional: Collection[str] = ()  # metrics that only `all` asks for: they may be left out
    are_rivals: bool = False  # the clips of a prompt; a scorer's rows only happen to come together
