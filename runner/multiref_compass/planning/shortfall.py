"""A clip that is far too short owes the rest, since showing less leaves less to find fault with.

The charge comes after the cache, so that adding a rival rescores nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from typing import TypeVar

from metric_tools.contract import LOWEST_SCORE, Finding, Response
from multiref_compass.errors import some
from multiref_compass.manifest.sample import Identity
from multiref_compass.runs.grid import Scores
from multiref_compass.runs.reader import open_source, read_scores
from multiref_compass.runs.record import Length, Record
from multiref_compass.runs.remarks import FLAGS, SHORT_CLIP

SHARE_OF_DURATION = 0.75  # generators round a length to their own counts of frames
# Generators differ widely in the lengths that they offer, so rivals set a lower bar.
SHARE_OF_RIVALS, MOST_FOR_RIVALS = 0.5, 3.0  # the second in seconds

Result = TypeVar("Result", Response, Record)


class Shortfall(Length):
    def charged(self, response: Result) -> Result:
        """The missing time counts as the lowest score. The raw score stays the back end's."""
        if response.score is None or self.seconds >= self.owed:
            return response
        cost = (response.score - LOWEST_SCORE) * (1 - self.seconds / self.owed)
        what = f"the clip has ended, though it must last {self.owed:.1f} s"
        finding = Finding(start=self.seconds, end=self.owed, what=what, cost=cost)
        details = response.details | {
            FLAGS: [SHORT_CLIP, *_listed(response.details.get(FLAGS))],
            "findings": [finding.model_dump(), *_listed(response.details.get("findings"))],
        }
        reason = f"{finding} Of the part that is there: {response.reason}"
        changes = {"score": response.score - cost, "details": details}
        return response.model_copy(
            update=changes | {"reason": reason if response.reason else str(finding)}
        )


Debts = Mapping[Identity, Shortfall]


def shortfall(seconds: float, duration: float | None, rivals: Sequence[float]) -> Shortfall:
    """A duration that was asked for overrules the lengths of the rivals' clips."""
    if duration:
        return Shortfall(seconds, SHARE_OF_DURATION * duration, is_asked=True)
    return Shortfall(seconds, _owed_to(rivals))


def _listed(detail: object) -> list[object]:
    """A user's tool may put anything in `details`."""
    return detail if isinstance(detail, list) else []


def _owed_to(rivals: Sequence[float]) -> float:
    return min(SHARE_OF_RIVALS * median_low(rivals or [0]), MOST_FOR_RIVALS)


def terms_of(baseline: Scores, model: str) -> dict[str, float]:
    """By sample id, the seconds that another source's clips owe, to stand beside this model's.

    Its shortest seed decides, so that the same clips again are charged no more than these were.
    A shorter `duration` of their own does not excuse them.
    """
    terms: dict[str, float] = {}
    for (name, own, _), length in baseline.lengths.items():
        if own == model:
            owed = length.owed if length.is_asked else max(length.owed, _owed_to([length.seconds]))
            terms[name] = min(owed, terms.get(name, owed))
    return terms


def debts_under(terms: Mapping[str, float], scores: Scores, model: str) -> Debts:
    """What a model's stored scores still owe. Time that has been charged is not owed again."""
    return {
        row: Shortfall(covered, terms[row[0]])
        for row, length in scores.lengths.items()
        if row[1] == model
        if (covered := max(length.seconds, length.owed)) < terms.get(row[0], 0)
    }


def charged_records(path: Path, debts: Debts) -> Iterator[Record]:
    for record in open_source(path).records():
        debt = debts.get(record.identity) if record.length else None
        yield debt.charged(record) if debt else record


def charged_scores(scores: Scores, debts: Debts) -> Scores:
    """Reads the source again, if anything is owed."""
    if not debts:
        return scores
    path = scores.source.path
    return read_scores(replace(open_source(path), records=lambda: charged_records(path, debts)))


def length_caveats(sources: Sequence[Scores]) -> list[str]:
    """For sources that stand side by side, of which an older release wrote some."""
    timed = {name for s in sources for name, metric in s.metrics.items() if metric.has_lengths}
    untimed = [str(s.source.path) for s in sources if not s.lengths and timed & s.metrics.keys()]
    sentence = (
        f"The clips' lengths are not recorded in {some(dict.fromkeys(untimed))}, so a clip that "
        "has become far too short may go uncharged. Scoring again records them, from the cache."
    )
    return [sentence] * bool(untimed)
