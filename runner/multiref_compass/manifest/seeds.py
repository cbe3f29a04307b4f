"""Several clips of one model for one prompt: their file names, and what can be amiss with them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from natsort import natsorted

from multiref_compass.manifest.asking import prompt_key
from multiref_compass.manifest.sample import Sample

_SEEDED = (r"(.+)-([0-9]+)", r"(.+)[-_]seed[-_]?([0-9]+)", r"(.+)_([0-9]{5})_?")


def split_seed(name: str, ids: Collection[str]) -> tuple[str, str] | None:
    """The id and seed in ID-0, ID_seed0 or ComfyUI's ID_00001_. An id itself has no seed."""
    for pattern in () if name in ids else _SEEDED:
        if (found := re.fullmatch(pattern, name)) and found[1] in ids:
            return found[1], found[2]
    return None


def expected_seeds(found: Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    """By id, the seeds that one model gets a row for, so that a missing clip costs coverage.

    Where some prompt has every seed that the model uses, each prompt owes them all. Otherwise a
    missing clip's seed cannot be known, and only a prompt with no clip gets a row without one.
    """
    used = {seed for seeds in found.values() for seed in seeds}
    common = "" not in used and any(len(seeds) == len(used) for seeds in found.values())
    return {name: natsorted(used if common else seeds) or [""] for name, seeds in found.items()}


def seed_findings(samples: Sequence[Sample]) -> dict[str, list[str]]:
    """Warnings, each with the places that it is about."""
    return {
        "these ids share a prompt and its references, so they count as seeds of one prompt": (
            _in_disguise(samples)
        ),
        "these models have fewer seeds on a prompt than another model has there; each one that "
        "is lacking counts as 1 in the rank": _short(samples),
    }


def _in_disguise(samples: Iterable[Sample]) -> list[str]:
    ids: dict[str, list[str]] = defaultdict(list)
    for name, sample in {sample.sample_id: sample for sample in samples}.items():
        if key := prompt_key(sample):
            ids[key].append(name)
    groups = [same for same in ids.values() if len(same) > 1]
    return [" = ".join(same[:3]) + " = ..." * (len(same) > 3) for same in groups]


def _short(samples: Iterable[Sample]) -> list[str]:
    rows = Counter((s.model_name, s.sample_id) for s in samples)
    seeded, most = {model for (model, _), count in rows.items() if count > 1}, Counter[str]()
    for (_, prompt), count in rows.items():
        most[prompt] = max(most[prompt], count)
    return [
        f"{model} ({prompt})"
        for (model, prompt), count in rows.items()
        if model in seeded and count < most[prompt]
    ]
