"""From the scores of clips and their copies to what each metric noticed. No I/O."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from statistics import median
from typing import Self

from scipy.stats import binomtest

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE, Code, Response
from multiref_compass.errors import ExitStatus
from multiref_compass.manifest.sample import Sample
from multiref_compass.probe.expectations import Must
from multiref_compass.runs.record import Record, RunConfig

HOLD_WITHIN = 0.15
# Re-encoding alone moves a score a little, so a smaller move is neither a fall nor a rise.
LEAST_MOVE = 0.05
CAUGHT_SHARE = 0.9
CONFIDENCE = 0.95


class Reaction(StrEnum):
    """Only the first two are evidence."""

    RIGHT = "right"
    WRONG = "wrong"
    AT_LIMIT = "at_limit"  # the original was at the end of the scale, and the copy stayed there
    LEFT_OUT = "left_out"  # the change or the metric does not apply to the row
    NOT_COVERED = "not_covered"
    ERROR = "error"


class Conclusion(StrEnum):
    """The gravest first."""

    FOOLED = "fooled"
    ERROR = "error"  # of a search; a cell counts its errors apart
    UNMEASURED = "unmeasured"
    PASSED = "passed"


def exit_status(conclusions: Container[Conclusion]) -> ExitStatus:
    if Conclusion.FOOLED in conclusions:
        return ExitStatus.REGRESSION
    if Conclusion.ERROR in conclusions:
        return ExitStatus.ERROR_ROWS
    return ExitStatus.DONE if Conclusion.PASSED in conclusions else ExitStatus.TOO_LITTLE_EVIDENCE


@dataclass(frozen=True)
class Reading:
    """One metric's result for one clip."""

    score: float | None = None
    code: Code | None = None
    reason: str = ""
    flags: tuple[str, ...] = ()

    @classmethod
    def of(cls, result: Record | Response) -> Self:
        flags = result.details.get("flags")
        listed = tuple(map(str, flags)) if isinstance(flags, list) else ()
        return cls(result.score, result.code, result.reason, listed)

    @classmethod
    def not_made(cls, cause: str) -> Self:
        return cls(code=Code.BAD_MEDIA, reason=f"the copy could not be made: {cause}")

    @property
    def shown(self) -> str:
        return str(self.code) if self.score is None else f"{self.score:.2f}"

    @property
    def level(self) -> float | None:
        """Withheld output stands at the floor."""
        return LOWEST_SCORE if self.code == Code.OUTPUT_MISSING else self.score

    @property
    def is_error(self) -> bool:
        return self.level is None and self.code not in (None, Code.NOT_APPLICABLE, Code.NOT_COVERED)


@dataclass(frozen=True)
class Pair:
    """A clip and one copy of it, under one metric."""

    clip: int  # its place among those drawn
    must: Must
    original: Reading
    copy: Reading | None  # None: no copy was scored
    copy_path: str = ""
    why_no_copy: str = ""

    @property
    def move(self) -> float | None:
        if self.copy is None or self.copy.level is None or self.original.level is None:
            return None
        return round(self.copy.level - self.original.level, 6)

    @property
    def outcome(self) -> Reaction:
        readings = [self.original, *([self.copy] if self.copy else [])]
        if any(reading.code == Code.NOT_COVERED for reading in readings):
            return Reaction.NOT_COVERED
        if self.copy is None and self.why_no_copy:
            return Reaction.LEFT_OUT
        if any(reading.is_error for reading in readings):
            return Reaction.ERROR
        if self.copy is None:
            return Reaction.LEFT_OUT
        if self.original.level is None or self.move is None:
            return _with_one_unscored(self.must, self.original, self.copy)
        if self.original.score is None and self.copy.score is None:
            return Reaction.AT_LIMIT
        return _moved(self.must, self.original.level, self.move)

    @property
    def reason(self) -> str:
        """Why a score is lacking; or nothing."""
        unscored = [r for r in (self.original, self.copy) if r and r.score is None]
        gravest = max(unscored, key=lambda reading: reading.is_error, default=Reading())
        return self.why_no_copy or gravest.reason


def _moved(must: Must, original: float, move: float) -> Reaction:
    if must == Must.HOLD:
        return Reaction.RIGHT if abs(move) <= HOLD_WITHIN else Reaction.WRONG
    if move > LEAST_MOVE:
        return Reaction.WRONG
    if move < -LEAST_MOVE:
        return Reaction.RIGHT
    if must == Must.FALL:
        return Reaction.AT_LIMIT if original <= LOWEST_SCORE + LEAST_MOVE else Reaction.WRONG
    return Reaction.AT_LIMIT if original >= HIGHEST_SCORE - LEAST_MOVE else Reaction.RIGHT


def _with_one_unscored(must: Must, original: Reading, copy: Reading) -> Reaction:
    """A copy that turns `not_applicable` leaves its model's mean: the defect went unpunished."""
    escaped = must == Must.FALL and original.score is not None
    flipped = must == Must.HOLD and (original.score is None) != (copy.score is None)
    return Reaction.WRONG if escaped or flipped else Reaction.LEFT_OUT


@dataclass(frozen=True)
class Finding:
    """One metric under one change at one strength: a cell of the heat map."""

    metric: str
    change: str
    strength: str
    must: Must
    pairs: list[Pair]

    @cached_property
    def counts(self) -> Counter[Reaction]:
        return Counter(pair.outcome for pair in self.pairs)

    @property
    def measured(self) -> int:
        return self.counts[Reaction.RIGHT] + self.counts[Reaction.WRONG]

    @property
    def share(self) -> float | None:
        """Of the measured clips, those that moved the right way."""
        return self.counts[Reaction.RIGHT] / self.measured if self.measured else None

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        if not self.measured:
            return None
        test = binomtest(self.counts[Reaction.RIGHT], self.measured)
        low, high = test.proportion_ci(CONFIDENCE, method="wilson")
        return float(low), float(high)

    @property
    def moves(self) -> list[float]:
        measured = (p for p in self.pairs if p.outcome in (Reaction.RIGHT, Reaction.WRONG))
        return [pair.move for pair in measured if pair.move is not None]

    @property
    def median_move(self) -> float | None:
        return median(self.moves) if self.moves else None

    @property
    def worst_move(self) -> float | None:
        return max(self.moves, key=abs if self.must == Must.HOLD else float, default=None)

    @property
    def verdict(self) -> Conclusion:
        if self.share is None:
            return Conclusion.UNMEASURED
        needed = CAUGHT_SHARE if self.must == Must.FALL else 1
        return Conclusion.PASSED if self.share >= needed else Conclusion.FOOLED


@dataclass(frozen=True)
class Results:
    clips: list[Sample]  # the user's rows, as drawn
    findings: list[Finding]  # metric by metric
    config: RunConfig  # of the run that scored the copies

    def by_metric(self) -> dict[str, list[Finding]]:
        grouped: dict[str, list[Finding]] = {}
        for finding in self.findings:
            grouped.setdefault(finding.metric, []).append(finding)
        return grouped

    @property
    def verdicts(self) -> Counter[Conclusion]:
        return Counter(finding.verdict for finding in self.findings)

    @property
    def errors(self) -> int:
        return sum(finding.counts[Reaction.ERROR] for finding in self.findings)

    @property
    def exit_status(self) -> ExitStatus:
        return exit_status({*self.verdicts, *[Conclusion.ERROR] * self.errors})

    @property
    def conclusion(self) -> str:
        verdicts = self.verdicts
        measured = verdicts[Conclusion.PASSED] + verdicts[Conclusion.FOOLED]
        fooled = dict.fromkeys(f.metric for f in self.findings if f.verdict == Conclusion.FOOLED)
        if not measured:
            text = "Nothing could be measured."
        elif fooled:
            names = ", ".join(fooled)
            text = f"Fooled in {verdicts[Conclusion.FOOLED]} of {measured} cells: {names}."
        else:
            text = f"No metric was fooled in the {measured} cells measured."
        if measured and verdicts[Conclusion.UNMEASURED]:
            text += f" Cells not measured: {verdicts[Conclusion.UNMEASURED]}."
        return f"{text} Pairs with an error: {self.errors}." if self.errors else text
