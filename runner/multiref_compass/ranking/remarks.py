"""What a ranking must say beside its figures: flagged rows, and clips of unequal size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from multiref_compass.ranking.order import by_name
from multiref_compass.runs.record import MetricInfo, Record

FLAGS = "flags"  # in `details`: codes that the metric's entry in the catalogue explains
RESOLUTION = "resolution"  # in `details`, where a clip's size bears on its score
_SIZES_SHOWN = 4
_MODELS_SHOWN = 30  # every model's row of a table repeats the sentence


@dataclass
class Noticed:
    """What one metric's tool noticed in one model's rows."""

    flags: Counter[str] = field(default_factory=Counter)
    resolutions: set[tuple[str, str]] = field(default_factory=set)  # each with its sample_id

    @classmethod
    def joined(cls, parts: Iterable["Noticed"]) -> Self:
        whole = cls()
        for part in parts:
            whole.flags += part.flags
            whole.resolutions |= part.resolutions
        return whole

    def add(self, record: Record) -> None:
        """A user's tool may put anything in `details`."""
        if isinstance(flags := record.details.get(FLAGS), list):
            self.flags.update(set(map(str, flags)))
        if isinstance(size := record.details.get(RESOLUTION), str):
            self.resolutions.add((record.sample_id, size))


def remarks(name: str, info: MetricInfo, by_model: Mapping[str, Noticed]) -> list[str]:
    """Sentences, each of which names the metric."""
    said = [info.caveat, *_flagged(info, by_model), _mixed_sizes(by_model)]
    return [f"{name}: {sentence}" for sentence in said if sentence]


def version_remarks(name: str, rows: int) -> list[str]:
    sentence = (
        f"{name}: Rows that are left out of ranks and tests, since other rows of their prompt had "
        f"another version of the judge: {rows}. Score all with an empty --result-cache."
    )
    return [sentence] * bool(rows)


def _flagged(info: MetricInfo, by_model: Mapping[str, Noticed]) -> list[str]:
    sentences, models = [], sorted(by_model, key=by_name)
    for code, phrase in info.flags.items():
        flagged = [(n, model) for model in models if (n := by_model[model].flags[code])]
        counts = [f"{n} of {model}" for n, model in flagged[:_MODELS_SHOWN]]
        if rest := flagged[_MODELS_SHOWN:]:
            counts.append(f"and {sum(n for n, _ in rest)} of {len(rest)} more")
        sentences += [f"Rows that {phrase}: {', '.join(counts)}."] if counts else []
    return sentences


def _mixed_sizes(by_model: Mapping[str, Noticed]) -> str:
    """Only where the clips of one prompt differ, since those are what is compared."""
    by_prompt: dict[str, set[str]] = defaultdict(set)
    for noticed in by_model.values():
        for prompt, size in noticed.resolutions:
            by_prompt[prompt].add(size)
    sizes = sorted({size for found in by_prompt.values() if len(found) > 1 for size in found})
    shown = ", ".join(sizes[:_SIZES_SHOWN]) + ", ..." * (len(sizes) > _SIZES_SHOWN)
    return f"The models' clips differ in resolution ({shown}), which sways the score." * bool(sizes)
