"""Refuses the checkpoints of a history that were not scored alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from multiref_compass.errors import refuse
from multiref_compass.history.checkpoints import Checkpoint
from multiref_compass.manifest.sample import Identity, by_name
from multiref_compass.runs.provenance import Provenance
from multiref_compass.runs.score_tables import Source

_EXAMPLES = 3


def check_alike(checkpoints: Sequence[Checkpoint], metrics: Sequence[str]) -> None:
    """Raises an error that lists every difference."""
    problems = [
        *_strangers(checkpoints),
        *(problem for name in metrics for problem in _other_methods(checkpoints, name)),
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


def _strangers(checkpoints: Sequence[Checkpoint]) -> Iterator[str]:
    held = Counter(prompt for checkpoint in checkpoints for prompt in checkpoint.ids)
    alone = [c.name for c in checkpoints if all(held[prompt] == 1 for prompt in c.ids)]
    if alone and len(checkpoints) > 1:
        yield (
            f"no other checkpoint has a sample_id of {_some(alone)}; give a prompt's clips the "
            "same sample_id, or the same file name, at every checkpoint"
        )


def _other_methods(checkpoints: Sequence[Checkpoint], metric: str) -> Iterator[str]:
    first_used: dict[Provenance, str] = {}
    for checkpoint in checkpoints:
        for part in checkpoint.parts:
            for method in sorted(part.source.methods.get((metric, part.model), ()), key=str):
                first_used.setdefault(method, checkpoint.name)
    cure = "score all with the same release and options, or leave it out with --metrics"
    facts = {"backend": "back end", "judge": "judge", "method": "method, options or weights"}
    for fact, words in facts.items():
        # Tables of scores alone may not know a fact.
        known = {getattr(method, fact): name for method, name in reversed(first_used.items())}
        if len(where := [name for value, name in known.items() if value]) > 1:
            yield f"{metric} has another {words} at {_some(sorted(where, key=by_name))}; {cure}"
            return
    versions: dict[str, set[str]] = defaultdict(set)
    for checkpoint in checkpoints:
        for part in checkpoint.parts:
            for method in part.source.methods.get((metric, part.model), ()):
                versions[checkpoint.name].update(method.judge_versions)
    # Where all have a version in common, the rank rule leaves out the rows that are mixed.
    if (judged := [own for own in versions.values() if own]) and not set.intersection(*judged):
        named = ", ".join(sorted(set.union(*judged)))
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
        rows = ((part.source, row) for part in checkpoint.parts for row in part.rows)
        for source, (prompt, model, seed) in rows:
            if found := hashes(source).get((prompt, model, seed)):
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
