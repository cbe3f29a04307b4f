"""Names and orders the checkpoints of a history, and refuses those that were scored unalike."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from multiref_compass.console import warn
from multiref_compass.errors import InputError, refuse, require_utf8
from multiref_compass.files.sheets.reading import did_you_mean
from multiref_compass.manifest.sample import Identity
from multiref_compass.ranking.order import by_name
from multiref_compass.ranking.provenance import Provenance
from multiref_compass.ranking.sources import Source, read_source

_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """One model of one source."""

    name: str
    source: Source
    model: str

    @cached_property
    def rows(self) -> list[Identity]:
        return [row for row in self.source.scores.places if row[1] == self.model]

    @cached_property
    def prompts(self) -> set[str]:
        return {row[0] for row in self.rows}


def read_checkpoints(paths: Sequence[Path], models: Sequence[str] = ()) -> list[Checkpoint]:
    """In natural order. Sources of one model each give their own names; otherwise models do."""
    sources = [read_source(path) for path in {path.resolve(): path for path in paths}.values()]
    known = [model for source in sources for model in source.scores.models]
    for model in models:
        if model not in known:
            raise InputError(
                f"--models: no run has the model '{model}'{did_you_mean(model, known)}"
            )
    found = [(s, m) for s in sources for m in s.scores.models if not models or m in models]
    names = [model for _, model in found]
    if len(found) == len({source.path for source, _ in found}) > 1:
        names = _distinct_parts([source.path for source, _ in found])
    for name, times in Counter(names).items():
        require_utf8(name)
        if times > 1:
            raise InputError(
                f"{times} checkpoints would be named '{name}'; name each model after its "
                "checkpoint, or choose one model of each run with --models"
            )
    named = [Checkpoint(name, *place) for name, place in zip(names, found, strict=True)]
    checkpoints = sorted(named, key=lambda checkpoint: by_name(checkpoint.name))
    own = [checkpoint.model for checkpoint in checkpoints]
    if len(set(own)) == len(own) and own != sorted(own, key=by_name):
        warn("the checkpoints are in the order of their paths; their model names give another")
    return checkpoints


def check_alike(checkpoints: Sequence[Checkpoint], metrics: Sequence[str]) -> list[str]:
    """Raises an error that lists every difference. Returns caveats."""
    caveats: list[str] = []
    problems = [
        *_strangers(checkpoints),
        *(problem for name in metrics for problem in _other_methods(checkpoints, name, caveats)),
        *_other_hashes(
            checkpoints,
            lambda source: source.inputs,
            "the prompt or references differ for {}; score all on the same ones",
        ),
        *_other_hashes(
            checkpoints,
            lambda source: source.checklists,
            "the checklist differs for {}; score all with the same --checklists",
        ),
    ]
    refuse("the history", problems)
    return caveats


def _distinct_parts(paths: Sequence[Path]) -> list[str]:
    """runs/step-1/eval and runs/step-2/eval are step-1 and step-2. Links keep their own names."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 - it removes ".."
    parts = [(path.with_suffix("") if path.is_file() else path).parts for path in whole]
    for end in (0, -1):
        while min(map(len, parts)) > 1 and len({own[end] for own in parts}) == 1:
            parts = [own[:-1] if end else own[1:] for own in parts]
    return ["/".join(own) for own in parts]


def _strangers(checkpoints: Sequence[Checkpoint]) -> Iterator[str]:
    held = Counter(prompt for checkpoint in checkpoints for prompt in checkpoint.prompts)
    alone = [c.name for c in checkpoints if all(held[prompt] == 1 for prompt in c.prompts)]
    if alone and len(checkpoints) > 1:
        yield (
            f"no other checkpoint has a sample_id of {_some(alone)}; give a prompt's clips the "
            "same sample_id, or the same file name, at every checkpoint"
        )


def _other_methods(
    checkpoints: Sequence[Checkpoint], metric: str, caveats: list[str]
) -> Iterator[str]:
    first_used: dict[Provenance, str] = {}
    for checkpoint in checkpoints:
        for method in sorted(
            checkpoint.source.methods.get((metric, checkpoint.model), ()), key=str
        ):
            first_used.setdefault(method, checkpoint.name)
    cure = "score all with the same release and options, or leave it out with --metrics"
    facts = {"backend": "back end", "judge": "judge", "method": "method, options or weights"}
    for fact, words in facts.items():
        # Tables of scores alone may not know a fact.
        known = {getattr(method, fact): name for method, name in reversed(first_used.items())}
        if len(where := [name for value, name in known.items() if value]) > 1:
            yield f"{metric} has another {words} at {_some(sorted(where, key=by_name))}; {cure}"
            return
    versions = [set(method.judge_versions) for method in first_used if method.judge_versions]
    if any(own != versions[0] for own in versions):
        named = ", ".join(sorted(set.union(*versions)))
        if set.intersection(*versions):
            caveats.append(f"{metric}: the judge's version differs on some rows ({named}).")
        else:
            yield f"{metric}: the judge's version differs ({named}); score all with a new cache"


def _other_hashes(
    checkpoints: Sequence[Checkpoint],
    hashes: Callable[[Source], Mapping[Identity, str]],
    problem: str,
) -> Iterator[str]:
    """A prompt's rows may differ by seed, so two checkpoints need only have one in common."""
    first: dict[str, set[str]] = {}
    by_seed: dict[tuple[str, str], str] = {}
    changed: dict[str, str] = {}
    for checkpoint in checkpoints:
        own: dict[str, set[str]] = defaultdict(set)
        for prompt, model, seed in checkpoint.rows:
            if found := hashes(checkpoint.source).get((prompt, model, seed)):
                own[prompt].add(found)
                if by_seed.setdefault((prompt, seed), found) != found:
                    changed.setdefault(prompt, checkpoint.name)
        for prompt, values in own.items():
            if first.setdefault(prompt, values).isdisjoint(values):
                changed.setdefault(prompt, checkpoint.name)
    if changed:
        yield problem.format(_some([f"'{prompt}' at {name}" for prompt, name in changed.items()]))


def _some(names: Sequence[str]) -> str:
    more = len(names) - _EXAMPLES
    return ", ".join(names[:_EXAMPLES]) + f" and {more} more" * (more > 0)
