"""Draws the clips to rate. A score decides nothing here, or the labels could not correct it."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from multiref_compass.errors import InputError
from multiref_compass.manifest.sample import Sample
from multiref_compass.runs.rating_keys import Mode, shuffled
from multiref_compass.stats.correction import ADVISED_PROMPTS


@dataclass(frozen=True)
class DrawnPrompt:
    clips: tuple[Sample, ...]  # one of each model that has a score on it, in a random order

    def screens(self, mode: Mode) -> list[tuple[Sample, ...]]:
        """Pairs go round in a ring, so that every clip is shown equally often."""
        if mode == "rate":
            return [(clip,) for clip in self.clips]
        if len(self.clips) == 2:
            return [self.clips]
        return list(zip(self.clips, (*self.clips[1:], self.clips[0]), strict=True))


def draw(
    scored: Iterable[Sample],
    mode: Mode,
    clips: int | None,
    seed: int,
    prompt_of: Mapping[str, str] | None = None,
) -> list[DrawnPrompt]:
    """Whole prompts, so that models are rated on the same ones; one seed of each model."""
    rows: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in sorted(scored, key=lambda sample: sample.identity):
        prompt = prompt_of[sample.sample_id] if prompt_of else sample.sample_id
        rows[prompt][sample.model_name].append(sample)
    prompts = {name: models for name, models in rows.items() if mode == "rate" or len(models) > 1}
    if not prompts:
        raise InputError("--mode choose needs a prompt on which two models have a score")
    most = max(map(len, prompts.values()))
    if clips is not None and clips < most:
        raise InputError(f"--clips must be at least {most}, for one prompt of every model")

    chance = random.Random(seed)
    drawn = []
    for name in shuffled(prompts, chance)[: ADVISED_PROMPTS if clips is None else clips // most]:
        chosen = [chance.choice(seeds) for seeds in prompts[name].values()]
        chance.shuffle(chosen)
        drawn.append(DrawnPrompt(tuple(chosen)))
    return drawn
