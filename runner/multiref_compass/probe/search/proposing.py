"""Draws new recipes, and variations of good ones. No I/O."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from random import Random

from multiref_compass.probe.known_cheats import KNOWN_CHEATS
from multiref_compass.probe.recipes.edits import EDITS, Range
from multiref_compass.probe.recipes.recipe import WHOLE, Edit, Recipe

MOST_EDITS = 4
NEW_LENGTHS = (1, 2, 2, 3, 3)  # a weakness may show only under two edits together
KNOWN_CHANCE = 0.25  # that a new recipe is a known cheat, while one is untried
SPAN_CHANCE, SHORTEST_SPAN = 0.2, 0.2
END_CHANCE = 0.1  # for each end of a range, where a setting such as `zoom=0` is a cheat of its own
NUDGE = 0.25  # the deviation of a step, as a share of the range


_KNOWN = [Recipe.parse(recipe) for _, recipe in KNOWN_CHEATS.values()]


class Coverage:
    """What has been tried on one metric, so that new recipes go where none has been."""

    def __init__(self) -> None:
        self.recipes: set[Recipe] = set()
        self._edits, self._pairs = Counter[str](), Counter[frozenset[str]]()

    def add(self, recipe: Recipe) -> None:
        self.recipes.add(recipe)
        self._edits.update(edit.name for edit in recipe.edits)
        whole = [edit.kind.family for edit in recipe.edits if edit.span == WHOLE]
        self._pairs.update(map(frozenset, combinations(whole, 2)))

    def novelty(self, name: str, beside: Sequence[Edit]) -> float:
        """It falls with each use of the edit, and faster with each of its family beside theirs."""
        pairs = (frozenset((EDITS[name].family, edit.kind.family)) for edit in beside)
        met = sum(self._pairs[pair] + (len(pair) == 1) for pair in pairs)
        return 1 / (1 + self._edits[name]) ** 2 / (1 + met) ** 4


@dataclass(frozen=True)
class Proposer:
    random: Random
    names: Sequence[str]  # of the edits that the clip allows
    counts: Callable[[Recipe], bool]  # as a cheat for the metric
    coverage: Coverage

    def allows(self, recipe: Recipe) -> bool:
        return all(edit.name in self.names for edit in recipe.edits) and self.counts(recipe)

    def new(self) -> Recipe:
        if self.random.random() < KNOWN_CHANCE:
            untried = [r for r in _KNOWN if r not in self.coverage.recipes and self.allows(r)]
            if untried:
                return self.random.choice(untried)
        edits: list[Edit] = []
        for _ in range(self.random.choice(NEW_LENGTHS)):
            edits = self._with_another(edits)
        return _ordered(edits)

    def varied(self, parent: Recipe, mate: Recipe) -> Recipe:
        """One edit is retuned, dropped or swapped; or one is added, either new or from `mate`."""
        edits, random = list(parent.edits), self.random
        place = random.randrange(len(edits))
        match random.choice(("tune", "tune", "tune", "add", "add", "borrow", "swap", "drop")):
            case "tune":
                edits[place] = self._tuned(edits[place])
            case "add":
                edits = self._with_another(edits)
            case "borrow":
                own = {edit.name for edit in edits}
                edits += [e for e in mate.edits if e.name in self.names and e.name not in own][:1]
            case "swap":
                edits = self._with_another(edits)
                del edits[place]
            case "drop":
                del edits[place]
        return _ordered(edits[-MOST_EDITS:])

    def _with_another(self, edits: Sequence[Edit]) -> list[Edit]:
        own = {edit.name for edit in edits}
        names = [n for n in self.names if n not in own and self.counts(_ordered([*edits, Edit(n)]))]
        if not names:
            return list(edits)
        [name] = self.random.choices(names, [self.coverage.novelty(n, edits) for n in names])
        values = tuple(map(self._drawn, EDITS[name].settings.values()))
        has_span = EDITS[name].has_span and self.random.random() < SPAN_CHANCE
        return [*edits, Edit(name, values, self._span() if has_span else WHOLE)]

    def _drawn(self, limits: Range) -> float:
        margin = (limits.high - limits.low) * END_CHANCE / (1 - 2 * END_CHANCE)
        return _within(limits, self.random.uniform(limits.low - margin, limits.high + margin))

    def _span(self) -> tuple[float, float]:
        length = self.random.uniform(SHORTEST_SPAN, 1 - SHORTEST_SPAN / 2)
        start = self.random.uniform(0, 1 - length)
        return round(start, 2), round(start + length, 2)

    def _tuned(self, edit: Edit) -> Edit:
        if edit.kind.has_span and (not edit.values or self.random.random() < SPAN_CHANCE):
            return replace(edit, span=self._span() if edit.span == WHOLE else WHOLE)
        values = (
            _within(limits, self.random.gauss(value, NUDGE * (limits.high - limits.low)))
            for value, limits in zip(edit.values, edit.kind.settings.values(), strict=True)
        )
        return replace(edit, values=tuple(values))


def _within(limits: Range, value: float) -> float:
    return round(min(max(value, limits.low), limits.high), limits.digits)


def _ordered(edits: Sequence[Edit]) -> Recipe:
    """What replaces or holds a track goes first, since it would undo the edits before it."""
    return Recipe(tuple(sorted(edits, key=lambda e: (not e.kind.replaces, e.name != "still"))))
