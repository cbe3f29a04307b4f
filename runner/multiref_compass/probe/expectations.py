"""What manifests/probe.yaml, or a profile, says that each change must do to a score."""

from collections.abc import Sequence
from enum import StrEnum

import yaml

from multiref_compass.catalogue.profiles import Expected, Profile
from multiref_compass.errors import InputError, did_you_mean, refuse
from multiref_compass.locations import MANIFESTS
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.recipes.edits import FAMILIES


class Must(StrEnum):
    """The values are the keys of the YAML."""

    FALL = "falls"
    NOT_RISE = "never_rises"
    HOLD = "holds"


Expectations = dict[str, dict[str, Must]]  # by metric, then by change or family


def load_expectations(profile: Profile, source: str) -> Expectations:
    """A profile's entry for a metric replaces ours."""
    ours = yaml.safe_load((MANIFESTS / "probe.yaml").read_text(encoding="utf-8"))
    entries = {metric: Expected(**entry) for metric, entry in ours.items()} | profile.probe
    table: Expectations = {metric: {} for metric in entries}
    known, problems = profile.all_metrics(), []
    for metric, entry in entries.items():
        if metric not in known:
            problems.append(f"probe: there is no metric '{metric}'{did_you_mean(metric, known)}")
        for must in Must:
            for change in getattr(entry, must):
                if change in FAMILIES and must != Must.NOT_RISE:
                    problems.append(f"probe: {metric}: the family {change} belongs in never_rises")
                elif change not in CHANGES and change not in FAMILIES:
                    problems.append(f"probe: {metric}: {_unknown(change)}")
                elif table[metric].setdefault(change, must) != must:
                    problems.append(f"probe: {metric}: {change} stands in two lists")
    refuse(source, problems)
    return table


def chosen_changes(names: Sequence[str]) -> set[str]:
    """Each name is a change or a kind, such as `cheats`. None means all."""
    kinds = {
        f"{change.kind}s": {name for name in CHANGES if CHANGES[name].kind == change.kind}
        for change in CHANGES.values()
    }
    for name in names:
        if name in FAMILIES:
            raise InputError(f"{name} is a family of the search; use --search N --families {name}")
        if name not in CHANGES and name not in kinds:
            raise InputError(f"{_unknown(name)}; there are {', '.join([*kinds, *CHANGES])}")
    return {change for name in names or CHANGES for change in kinds.get(name, {name})}


def _unknown(name: str) -> str:
    return f"there is no change '{name}'{did_you_mean(name, [*CHANGES, *FAMILIES])}"
