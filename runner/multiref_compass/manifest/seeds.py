"""Several clips of one model for one prompt: their file names, and what can be amiss with them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from natsort import natsorted

from multiref_compass.manifest.sample import Sample, as_list

_SEEDED = (r"(.+)-([0-9]+)", r"(.+)[-_]seed[-_]?([0-9]+)")


def split_seed(name: str, ids: Collection[str]) -> tuple[str, str] | None:
    """The id and seed in ID-0 or ID_seed0. A name that is an id itself has no seed."""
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
        "different ids of one model share a prompt and its references, and would count as "
        "independent prompts; if they are seeds, give them one sample_id and a column `seed`": (
            _in_disguise(samples)
        ),
        "these models have fewer seeds on a prompt than they have elsewhere and than another "
        "model has there; each one that is lacking counts as 1 in the rank": _short(samples),
    }


def _in_disguise(samples: Iterable[Sample]) -> list[str]:
    ids: dict[object, dict[str, None]] = defaultdict(dict)
    for s in samples:
        voices = tuple(as_list(s.reference_audio_path))
        asked = s.prompt.strip(), s.reference_image_paths, s.reference_video_path, voices
        if any(asked):
            ids[s.model_name, asked][s.sample_id] = None
    groups = dict.fromkeys(tuple(same) for same in ids.values() if len(same) > 1)
    return [" = ".join(same[:3]) + " = ..." * (len(same) > 3) for same in groups]


def _short(samples: Iterable[Sample]) -> list[str]:
    rows = Counter((s.model_name, s.sample_id) for s in samples)
    of_model, of_prompt = Counter[str](), Counter[str]()
    for (model, prompt), count in rows.items():
        of_model[model] = max(of_model[model], count)
        of_prompt[prompt] = max(of_prompt[prompt], count)
    return [
        f"{model} ({prompt})"
        for (model, prompt), count in rows.items()
        if count < min(of_model[model], of_prompt[prompt])
    ]
