"""How scores that are to stand side by side differ, in anything but the generator."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from multiref_compass.catalogue.methods import describe_change, is_current, same_method
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import refuse, some
from multiref_compass.manifest.sample import Identity
from multiref_compass.runs.contents import CHECKLISTS
from multiref_compass.runs.provenance import Conditions, Hashes, setup_of, weights_of

Sides = Sequence[Conditions]
Pair = tuple[Conditions, Conditions]  # the earlier, then the later
Key = TypeVar("Key")
Value = TypeVar("Value")

SAME_OPTIONS = "Score all with the same release and options."
SAME_PROMPTS = "Score all on the same prompts and references."
_NEW_CACHE = "Score all again, with an empty --result-cache."


class Difference(NamedTuple):
    task: str  # empty if it is not of one metric or step
    cause: str
    cures: Sequence[str] = (SAME_OPTIONS,)
    between: Pair | None = None


def differences(*sides: Conditions) -> list[Difference]:
    """Each side is held to the first that knows the same fact, so any number may be given."""
    methods = list(_other_methods(sides))
    changed = {found.task for found in methods}  # a new method may bring new options and weights
    found = [*methods, *(found for found in _other_setups(sides) if found.task not in changed)]
    explained = {one.task for one in found}
    found += [one for one in _other_hashes(sides) if one.task not in explained]
    return [*found, *_other_judge_versions(sides), *_other_inputs(sides), *_other_checklists(sides)]


def refuse_differences(
    subject: str, found: Sequence[Difference], metrics: Mapping[str, MetricInfo] | None = None
) -> None:
    """Raises an error that lists them, and then their cures. `metrics` may be chosen among."""
    places: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    for task, cause, _, pair in found:
        first, other = (side.name for side in pair) if pair else ("", "")
        places[task, cause, first][other] = None
    problems = []
    for (task, cause, first), others in places.items():
        named = f"within {first}" if [*others] == [first] else f"from {first} to {some(others)}"
        where = ", ".join(filter(None, [task, named * bool(first)]))
        problems.append(f"{where}: {cause}" if where else cause)
    cures, tasks = [cure for one in found for cure in one.cures], {one.task for one in found}
    alike = [name for name, info in (metrics or {}).items() if not tasks & {"", name, *info.steps}]
    cures += [f"Or compare the rest: add --metrics {shlex.quote(','.join(alike))}"] * bool(alike)
    if problems:
        refuse(subject, [*problems[:-1], "\n".join([problems[-1], *dict.fromkeys(cures)])])


def _held_to_first(
    sides: Sides, facts: Callable[[Conditions], Iterable[tuple[Key, Value]]]
) -> Iterator[tuple[Key, Value, Value, Pair]]:
    first: dict[Key, tuple[Conditions, Value]] = {}
    for side in sides:
        for key, new in facts(side):
            earlier, old = first.setdefault(key, (side, new))
            if old != new:
                yield key, old, new, (earlier, side)


def _other_methods(sides: Sides) -> Iterator[Difference]:
    def known(side: Conditions) -> Iterator[tuple[str, MetricInfo]]:
        return ((t, i) for t, i in side.infos.items() if i.code_sha256 or t not in side.idle)

    for task, old, new, pair in _held_to_first(sides, known):
        if old.tool == new.tool and not same_method(task, old, new):
            cause = describe_change(task, old, new, (pair[0].release, pair[1].release))
            if new.method_version is None and new.lock_sha256 == old.lock_sha256:
                cause = f"the tool's code has changed, so {cause}"
            stale = [s.run for s in pair if s.run and not is_current(s.infos[task], task)]
            cures = [run.how_to_rescore() for run in stale] or [SAME_OPTIONS]
            yield Difference(task, cause, cures, pair)


def _other_setups(sides: Sides) -> Iterator[Difference]:
    def known(side: Conditions) -> Iterator[tuple[tuple[str, str], dict[str, Any]]]:
        """In groups, each of which a side knows whole or not at all."""
        for (task, name), value in side.facts.items():
            yield (task, name), {name: value}
        for task, info in side.infos.items():
            yield (task, "setup"), setup_of(info)
            if side.knows_weights(task):
                yield (task, "weights"), weights_of(info)
        for task, provenances in side.provenances.items():
            for one in sorted(provenances, key=str):
                if one.backend:  # the original's tables name none
                    yield (task, "names"), {"back end": one.backend, "judge": one.judge}

    for (task, _), old, new, pair in _held_to_first(sides, known):
        for name in _unequal(old, new):
            cause = f"the {name} differs ({old.get(name)!r}, then {new.get(name)!r})"
            yield Difference(task, cause, between=pair)


def _other_hashes(sides: Sides) -> Iterator[Difference]:
    """A table holds only a hash of what a run spells out."""

    def known(side: Conditions) -> Iterator[tuple[str, set[str]]]:
        for task, own in side.provenances.items():
            yield from ((task, {one.method, *one.equal_methods}) for one in own if one.method)

    for task, old, new, pair in _held_to_first(sides, known):
        if old.isdisjoint(new) and not all(side.infos for side in pair):
            yield Difference(task, "the method, options or weights differ", between=pair)


def _other_judge_versions(sides: Sides) -> Iterator[Difference]:
    """A judge's name may stay while its server changes the model behind it.

    Where all have a version in common, the rows that are mixed are dealt with prompt by prompt.
    """
    common: dict[str, tuple[Conditions, set[str]]] = {}
    for side in sides:
        for task, new in side.judge_versions.items():
            first, old = common.setdefault(task, (side, new)) if new else (side, new)
            if old & new:
                common[task] = first, old & new
            elif new:
                change = ", then ".join(", ".join(sorted(own)) for own in (old, new))
                cause = f"the judge's version differs ({change})"
                yield Difference(task, cause, [_NEW_CACHE], (first, side))


def mixed_judge_versions(task: str, prompts: Sequence[str]) -> Difference:
    cause = f"the judge's version differs for {some(map(repr, prompts))}"
    return Difference(task, cause, [_NEW_CACHE])


def _other_rows(
    sides: Sides, rows: Callable[[Conditions], Mapping[Identity, Hashes]]
) -> Iterator[tuple[str, Hashes, Hashes, Pair]]:
    """Each is held to an earlier side's row of the same seed, or else to its prompt's first."""
    first: dict[object, tuple[Conditions, Hashes]] = {}
    for side in sides:
        for (prompt, _, seed), new in rows(side).items():
            earlier, old = first.get((prompt, seed)) or first.get(prompt) or (side, new)
            if set(old).isdisjoint(new):
                yield repr(prompt) + f" at {side.name}" * bool(side.name), old, new, (earlier, side)
        for (prompt, _, seed), new in rows(side).items():
            first.setdefault(prompt, first.setdefault((prompt, seed), (side, new)))


def _other_inputs(sides: Sides) -> Iterator[Difference]:
    changed: dict[str, dict[str, None]] = defaultdict(dict)
    for row, old, new, (earlier, later) in _other_rows(sides, lambda side: side.inputs):
        was, now = earlier.questions.get(old[0]), later.questions.get(new[0])
        fields = [] if was is None or now is None else _unequal(was, now)
        for what in [f"{name} differs" for name in fields] or ["the prompt or references differ"]:
            changed[what][row] = None
    for what, rows in changed.items():
        yield Difference("", f"{what} for {some(rows)}", [SAME_PROMPTS])


def _other_checklists(sides: Sides) -> Iterator[Difference]:
    if rows := {row: pair for row, _, _, pair in _other_rows(sides, lambda side: side.checklists)}:
        earlier, later = next(iter(rows.values()))
        cure = "Score all with the same --checklists, or with the same --result-cache."
        if earlier.run:
            file = earlier.run.folder / CHECKLISTS
            cure = f"Score the others with --checklists {file}"
            if later.infos and not later.run:  # it is about to be scored, and was given that file
                cure = f"{file} is not what the baseline was scored with; evaluate that again."
        yield Difference("", f"the checklist differs for {some(rows)}", [cure])


def _unequal(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]
