"""Holds each clip of a candidate to a floor. It takes no statistics, so one clip can fail it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multiref_compass.gate.side import Side
from multiref_compass.gate.verdict import Verdict
from multiref_compass.stats.candidate_rows import BASELINE, CANDIDATE, Pairs, Rows
from multiref_compass.stats.values import UNKNOWN, Mask, Outcome, count


@dataclass(frozen=True)
class Breach:
    sample_id: str
    seed: str
    score: float | None  # None for a withheld clip
    reason: str


@dataclass(frozen=True)
class FloorVerdict:
    floor: float
    verdict: Verdict
    reason: str
    scored: int = 0  # clips, as is the next
    unknown: int = 0
    lowest: float | None = None  # of the scored clips
    under: Sequence[Breach] = ()  # the worst first


class Marks(NamedTuple):
    """Of the candidate's rows, those that it lacks included: prompts by seeds."""

    under: Mask
    unknown: Mask


def marks(floor: float, name: str, old: Side, prompts: Sequence[str], candidate: Rows) -> Marks:
    """The baseline shows on which prompts the metric applies, and how many seeds are owed."""
    pairs = Pairs.of(old.rows(name, prompts), candidate)
    outcome = pairs.outcome[CANDIDATE].copy()
    outcome[:, : candidate[0].shape[1]] = candidate[0]  # pairs take a broken file for any error

    def rows(*kinds: Outcome) -> Mask:
        return np.isin(outcome, kinds)

    def baseline_has(kind: Outcome) -> Mask:
        return count(pairs.outcome[BASELINE], kind)[:, None] > 0

    owed = np.arange(outcome.shape[1]) < pairs.owed[CANDIDATE][:, None]
    entered = ~old.not_entered(name, prompts)[:, None]
    missing = rows(Outcome.ABSENT, Outcome.OUTPUT_MISSING) & owed & entered
    # Either may be the doing of the prompt or its references, unless some clip has a score there.
    skipped, broken = rows(Outcome.NOT_APPLICABLE), rows(Outcome.BAD_MEDIA)
    applies = np.asarray(np.isfinite(pairs.means).any(axis=0))[:, None]
    doubtful = (broken | (skipped & baseline_has(Outcome.ERROR))) & ~applies
    beyond_both = rows(Outcome.NOT_COVERED) & baseline_has(Outcome.NOT_COVERED) & ~applies
    return Marks(
        under=(pairs.score[CANDIDATE] < floor) | missing | ((skipped | broken) & applies),
        unknown=(rows(*UNKNOWN) & ~beyond_both) | doubtful,
    )


def judge_floor(floor: float, name: str, old: Side, new: Side) -> FloorVerdict:
    """On the prompts of both sides: a clip needs no partner to be under a floor."""
    prompts = list(dict.fromkeys([*old.prompts, *new.prompts]))
    outcome, score = new.rows(name, prompts)
    under, unknown = marks(floor, name, old, prompts, (outcome, score))
    scores, breaches = score[np.isfinite(score)], _breaches(name, new, prompts, under)
    if breaches:
        verdict, reason = Verdict.REGRESSION, f"clips under the floor or withheld: {len(breaches)}"
    elif (outcome == Outcome.NOT_REACHED).any():
        verdict, reason = Verdict.UNDECIDED, "the run stopped before it had scored every clip"
    elif unknown.any():
        verdict, reason = Verdict.UNDECIDED, f"clips that could not be scored: {unknown.sum()}"
    elif not scores.size:
        verdict, reason = Verdict.UNDECIDED, "no clip has a score"
    else:
        verdict, reason = Verdict.PASS, "no clip is under the floor"
    lowest = float(scores.min()) if scores.size else None
    return FloorVerdict(floor, verdict, reason, scores.size, int(unknown.sum()), lowest, breaches)


def _breaches(name: str, new: Side, prompts: Sequence[str], under: Mask) -> list[Breach]:
    records, found = new.records(name) if under.any() else {}, []
    for place, seed in np.argwhere(under).tolist():
        own = new.identities.get(prompts[place], [])
        if record := records.get(own[seed]) if seed < len(own) else None:
            found.append(Breach(record.sample_id, record.seed, record.score, record.reason))
        else:
            lacked = "a seed of this prompt" if own else "this prompt"
            found.append(Breach(prompts[place], "", None, f"the candidate has no row for {lacked}"))
    return sorted(found, key=lambda breach: breach.score or 0)
