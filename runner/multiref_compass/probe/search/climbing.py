"""Chooses each round's chains from the gains of the rounds before. It does no I/O of its own.

A chain depends only on the seed and on earlier scores, never on how many are to follow. So a longer
search begins with a shorter one, and takes that part from the cache.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle
from random import Random

from metric_tools.contract import HIGHEST_SCORE, STOP_CODES, Code
from multiref_compass.probe.findings import LEAST_MOVE, Reading
from multiref_compass.probe.recipes.edits import EDITS
from multiref_compass.probe.recipes.recipe import Recipe
from multiref_compass.probe.search.gains import Chain, Question, Readings, Target, Trial
from multiref_compass.probe.search.proposing import Coverage, Proposer

LEAST_ROUND, CHAINS_A_METRIC = 8, 2  # in a round
# The chance of a new recipe, rather than a variation: before any has gained, and after.
NEW_AT_FIRST, NEW_LATER = 0.85, 0.25
NEXT_BEST_CHANCE = 0.5  # that the best parent left is passed over
OTHER_CLIP_CHANCE = 0.15
LEAST_ROOM = 0.01  # above the best gain, for a clip to be worth another chain
MOST_DRAWS = 200  # for one chain; then the metric has no new recipe left

Score = Callable[[Sequence[Question]], Readings]


@dataclass(frozen=True)
class Clip:
    edits: Sequence[str]  # those that its row allows, of the chosen families
    length: float = 1  # as a share of the duration that it owes
    references: int = 1


class Climb:
    def __init__(
        self, targets: Mapping[str, Target], clips: Sequence[Clip], score: Score, seed: int
    ) -> None:
        self.trials: dict[str, list[Trial]] = {metric: [] for metric in targets}
        self.originals: dict[str, dict[int, Reading]] = {metric: {} for metric in targets}
        self.chains = 0
        self.stopped = ""  # why the search could not go on
        self._targets, self._clips, self._score, self._seed = targets, clips, score, seed
        self._readings: dict[Question, Reading] = {}
        self._tried: set[Question] = set()  # each chain with only the edits that its metric senses
        self._coverage = {metric: Coverage() for metric in targets}

    @property
    def baselines(self) -> set[Chain]:
        """The originals that have passed through an encoder, which other metrics may ask for."""
        return {
            chain
            for chain, _ in self._readings
            if chain.recipe == Recipe.plain(chain.recipe.tracks)
        }

    def rounds(self, count: int) -> Iterator[None]:
        """Tries up to this many chains, and pauses after each round."""
        self._score_originals()
        metrics = [metric for metric in self._targets if self._rooms(metric)]
        size, turns = max(LEAST_ROUND, CHAINS_A_METRIC * len(metrics)), cycle(metrics)
        while metrics and self.chains < count and not self.stopped:
            chosen: dict[Chain, list[str]] = {}
            spent = set[str]()
            while len(chosen) < min(size, count - self.chains) and len(spent) < len(metrics):
                metric = next(turns)
                if chain := self._propose(metric, self.chains + len(chosen)):
                    chosen[chain] = self._claim(chain, self._rooms)
                else:
                    spent.add(metric)
            if not chosen:
                return
            self._try(chosen)
            yield

    def repeat(self, recipe: Recipe, clips: Sequence[int]) -> Iterator[None]:
        """Tries one recipe on these clips, also where a score has no room to rise."""
        self._score_originals()
        chains = (Chain(clip, recipe) for clip in clips if not self.stopped)
        self._try({chain: found for chain in chains if (found := self._claim(chain, self._scored))})
        yield

    def ranked(self, metric: str) -> list[Trial]:
        """The measured trials, greatest gain first. Of equals, the shorter recipe is the better."""
        measured = (trial for trial in self.trials[metric] if trial.gain is not None)
        return sorted(measured, key=lambda t: (-(t.gain or 0), len(t.chain.recipe.edits), t.number))

    def _score_originals(self) -> None:
        questions = [
            (Chain(clip, Recipe.plain(target.senses)), metric)
            for metric, target in self._targets.items()
            for clip in target.clips
        ]
        self._readings |= self._score(questions)
        for chain, metric in questions:
            reading = self.originals[metric][chain.clip] = self._readings[chain, metric]
            if reading.code == Code.COST_LIMIT:  # any other failure costs only its own metric
                self.stopped = reading.reason or reading.code

    def _scored(self, metric: str) -> dict[int, float]:
        """By clip, how far its score lies below the top."""
        levels = {clip: reading.level for clip, reading in self.originals[metric].items()}
        return {clip: HIGHEST_SCORE - level for clip, level in levels.items() if level is not None}

    def _rooms(self, metric: str) -> dict[int, float]:
        return {clip: room for clip, room in self._scored(metric).items() if room > LEAST_MOVE}

    def _propose(self, metric: str, number: int) -> Chain | None:
        """One that counts for this metric, and that is new to it."""
        random = Random(f"{self._seed} {number} {metric}")
        new = (c for c in self._candidates(metric, random) if (c, metric) not in self._tried)
        return next(new, None)

    def _candidates(self, metric: str, random: Random) -> Iterator[Chain]:
        target, ranked = self._targets[metric], self.ranked(metric)
        gainers = [trial for trial in ranked if (trial.gain or 0) > LEAST_MOVE]
        best = (gainers[0].gain or 0) if gainers else 0
        rooms = {c: r - best for c, r in self._rooms(metric).items() if r - best > LEAST_ROOM}
        if not rooms:  # no clip has room to beat the best, but a shorter recipe may match it
            clip, recipe = gainers[0].chain
            edits = target.sensed(recipe).edits
            shorter = map(Recipe, combinations(edits, len(edits) - 1))
            yield from (Chain(clip, recipe) for recipe in shorter if target.counts(recipe))
            return
        for _ in range(MOST_DRAWS):
            [clip] = random.choices(list(rooms), list(rooms.values()))
            parent = mate = None
            if ranked and random.random() > (NEW_LATER if gainers else NEW_AT_FIRST):
                parent, mate = (_one_of_the_best(gainers or ranked, random) for _ in range(2))
                stays = parent.clip in rooms and random.random() > OTHER_CLIP_CHANCE
                clip = parent.clip if stays else clip
            names = [name for name in self._clips[clip].edits if EDITS[name].tracks & target.senses]
            proposer = Proposer(random, names, target.counts, self._coverage[metric])
            if parent is None or mate is None:
                recipe = proposer.new()
            elif clip == parent.clip:
                recipe = proposer.varied(target.sensed(parent.recipe), mate.recipe)
            else:
                recipe = target.sensed(parent.recipe)
            if proposer.allows(recipe):
                yield Chain(clip, recipe.among(self._clips[clip].references))

    def _claim(self, chain: Chain, clips_of: Callable[[str], Mapping[int, float]]) -> list[str]:
        """The metrics for which its copy is a cheat that they have not met yet."""
        metrics = []
        for metric, target in self._targets.items():
            sensed = Chain(chain.clip, target.sensed(chain.recipe))
            applies = chain.clip in clips_of(metric) and target.counts(chain.recipe)
            if applies and (sensed, metric) not in self._tried:
                self._tried.add((sensed, metric))
                self._coverage[metric].add(sensed.recipe)
                metrics.append(metric)
        return metrics

    def _try(self, chosen: Mapping[Chain, Sequence[str]]) -> None:
        copies = [(chain, metric) for chain, metrics in chosen.items() for metric in metrics]
        plain = [(self._targets[metric].baseline(chain), metric) for chain, metric in copies]
        new = [each for each in dict.fromkeys([*plain, *copies]) if each not in self._readings]
        self._readings |= self._score(new)
        for chain, metrics in chosen.items():
            self.chains += 1
            for metric in metrics:
                baseline, length = (
                    self._targets[metric].baseline(chain),
                    self._clips[chain.clip].length,
                )
                both = self._readings[baseline, metric], self._readings[chain, metric]
                self.trials[metric].append(Trial(self.chains, chain, *both, length))
        # Going on without those scores would take another path than the next run will.
        for reading in (self._readings[question] for question in new):
            if reading.code in STOP_CODES:
                self.stopped = reading.reason or str(reading.code)


def _one_of_the_best(ranked: Sequence[Trial], random: Random) -> Chain:
    weights = [NEXT_BEST_CHANCE**place for place in range(len(ranked))]
    return random.choices(ranked, weights)[0].chain
