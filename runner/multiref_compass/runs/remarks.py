"""What a ranking must say beside its figures: flagged rows, and clips of unequal size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from multiref_compass.catalogue.metrics import MetricInfo, catalogue
from multiref_compass.manifest.sample import by_name
from multiref_compass.runs.record import Record, RunConfig

FLAGS = "flags"  # in `details`: codes that the metric's entry in the catalogue explains
RESOLUTION = "resolution"  # in `details`, where a clip's size bears on its score
MEASURED_LINES = "measured_lines"  # unless it was brought to one size
SHORT_CLIP = "short_clip"  # the flag that the runner gives
_SHORT = {SHORT_CLIP: "are far shorter than their rivals or their duration, and owe the rest"}
_SIZES_SHOWN = 4
_MODELS_SHOWN = 30  # every model's row of a table repeats the sentence

NO_DIRECTION = "Papers disagree on whether more is better, so it is shown and not ranked."

INTERRUPTED = "The run was interrupted: its unfinished rows count as errors."
STOPPED_EARLY = "The run stopped early: the rows that it did not reach have no score."
UNKNOWN_PROVENANCE = "Read from per_sample.csv files alone: the provenance is unknown."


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
        size = record.details.get(RESOLUTION)
        if isinstance(size, str) and MEASURED_LINES not in record.details:
            self.resolutions.add((record.sample_id, size))


def remarks(name: str, info: MetricInfo, by_model: Mapping[str, Noticed]) -> list[str]:
    """Sentences, each of which names the metric."""
    return list(remarks_with_flags(name, info, by_model))


def remarks_with_flags(
    name: str, info: MetricInfo, by_model: Mapping[str, Noticed]
) -> dict[str, str]:
    """Each sentence, with the flag of the rows that it counts; empty if it is about them all."""
    said = {info.caveat: "", **_flagged(info, by_model), _mixed_sizes(by_model): ""}
    return {f"{name}: {sentence}": flag for sentence, flag in said.items() if sentence}


def version_remarks(name: str, rows: int) -> list[str]:
    sentence = (
        f"{name}: Rows that are left out of ranks and tests, since other rows of their prompt had "
        f"another version of the judge: {rows}. Score all with an empty --result-cache."
    )
    return [sentence] * bool(rows)


def _flagged(info: MetricInfo, by_model: Mapping[str, Noticed]) -> dict[str, str]:
    sentences, models = {}, sorted(by_model, key=by_name)
    for code, phrase in (info.flags | _SHORT).items():
        flagged = [(n, model) for model in models if (n := by_model[model].flags[code])]
        counts = [f"{n} of {model}" for n, model in flagged[:_MODELS_SHOWN]]
        if rest := flagged[_MODELS_SHOWN:]:
            counts.append(f"and {sum(n for n, _ in rest)} of {len(rest)} more")
        if counts:
            sentences[f"Rows that {phrase}: {', '.join(counts)}."] = code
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


def as_shown(name: str, info: MetricInfo, config: RunConfig | None = None) -> MetricInfo:
    """With the labels that are true of it, whichever release stored it."""
    changes: dict[str, Any] = {}
    entry = catalogue().companions.get(name)
    if entry and info.summary in ("", entry.summary):  # a profile's own metric may have its name
        changes = entry.model_dump(include={"paper_scale", "raw_better"})
        if entry.raw_better is None:
            caveat = f"{info.caveat} {NO_DIRECTION}".strip()
            changes |= {"indicative": True, "raw_disputed": True, "caveat": caveat}
    # A profile's caveat is what says that its scores cannot stand beside published ones.
    is_other_profile = config and config.protocol == "multiref" and config.caveat
    if is_other_profile or info.indicative or not info.paper_scale:
        changes["paper_scale"] = None
    return info.model_copy(update=changes)


def caveats(config: RunConfig, *, stopped_early: bool = False) -> tuple[str, ...]:
    said = [config.caveat, INTERRUPTED * (config.state == "interrupted")]
    return tuple(filter(None, [*said, STOPPED_EARLY * stopped_early]))
