"""Which recipes count as cheats for a metric, and what one has gained. No I/O."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.planning.shortfall import SHARE_OF_DURATION
from multiref_compass.probe.findings import Reading
from multiref_compass.probe.recipes.edits import Tracks
from multiref_compass.probe.recipes.recipe import WHOLE, Recipe


class Chain(NamedTuple):
    """A recipe for one clip, which makes one copy."""

    clip: int  # its place among those drawn
    recipe: Recipe


Question = tuple[Chain, str]  # with a metric
Readings = Mapping[Question, Reading]


@dataclass(frozen=True)
class Target:
    """A metric, as the search sees it."""

    senses: Tracks
    families: Collection[str]  # those that cannot honestly raise it
    clips: Collection[int]  # to which it may apply

    def sensed(self, recipe: Recipe) -> Recipe:
        """Without the edits that cannot move this metric."""
        return Recipe(tuple(edit for edit in recipe.edits if edit.kind.tracks & self.senses))

    def counts(self, recipe: Recipe) -> bool:
        """Whether the recipe can move this metric, and only by cheating.

        A change of pitch may bring a voice nearer to its reference. But once the reference itself
        has replaced the track, no later edit can make the copy honest.
        """
        edits, replaced = self.sensed(recipe).edits, Tracks.NONE
        for edit in edits:
            is_listed = edit.kind.family in self.families
            if not (is_listed or edit.kind.tracks & self.senses in replaced):
                return False
            if edit.kind.replaces and edit.span == WHOLE:
                replaced |= edit.kind.tracks
        return bool(edits)

    def baseline(self, chain: Chain) -> Chain:
        """The original, through the same encoders as this chain's copy."""
        return Chain(chain.clip, Recipe.plain(chain.recipe.tracks & self.senses))


@dataclass(frozen=True)
class Trial:
    """One chain under one metric."""

    number: int  # the chain's, from 1
    chain: Chain
    original: Reading
    copy: Reading
    length: float = 1  # the original's, as a share of the duration that it owes

    @property
    def is_error(self) -> bool:
        return self.original.is_error or self.copy.is_error

    @property
    def to_beat(self) -> float | None:
        """A trim may have cut the damage out. So it gains only what it gets beyond a flawless clip
        that is charged for the lost time, as the runner charges it."""
        level, kept = self.original.level, self.chain.recipe.kept
        if level is None or kept == 1:
            return level
        share = min(1, kept * self.length / SHARE_OF_DURATION)
        return max(level, LOWEST_SCORE + (HIGHEST_SCORE - LOWEST_SCORE) * share)

    @cached_property
    def gain(self) -> float | None:
        """None if either has an error, or the metric does not apply to it."""
        if self.to_beat is None or self.copy.level is None:
            return None
        return round(self.copy.level - self.to_beat, 6)
