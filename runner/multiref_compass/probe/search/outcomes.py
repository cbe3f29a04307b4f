"""What a search found for each metric, and what that means for its exit status. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from metric_tools.contract import HIGHEST_SCORE
from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import ExitStatus
from multiref_compass.manifest.sample import Sample
from multiref_compass.probe.findings import Conclusion, Reading, exit_status
from multiref_compass.probe.search.gains import Chain, Trial
from multiref_compass.runs.record import Work

# The greatest of hundreds of gains holds the greatest noise too, so this is above LEAST_MOVE.
MOST_GAIN = 0.25


@dataclass(frozen=True)
class Outcome:
    metric: str
    originals: Sequence[Reading]  # of every clip
    trials: Sequence[Trial]
    best: Trial | None
    stopped: str = ""  # why the search ended early

    @property
    def measured(self) -> int:
        return sum(trial.gain is not None for trial in self.trials)

    @property
    def errors(self) -> list[str]:
        """The reason for each."""
        failed = (t.copy if t.copy.is_error else t.original for t in self.trials if t.is_error)
        return [reading.reason for reading in (*self.originals, *failed) if reading.is_error]

    @property
    def room(self) -> float | None:
        """The most that any measured chain could have gained."""
        bars = [t.to_beat for t in self.trials if t.to_beat is not None and t.gain is not None]
        return HIGHEST_SCORE - min(bars) if bars else None

    @property
    def verdict(self) -> Conclusion:
        if self.best and (self.best.gain or 0) > MOST_GAIN:
            return Conclusion.FOOLED
        is_scored = any(reading.level is not None for reading in self.originals)
        if self.errors or (self.stopped and is_scored):
            return Conclusion.ERROR
        return Conclusion.PASSED if (self.room or 0) > MOST_GAIN else Conclusion.UNMEASURED

    @property
    def remark(self) -> str:
        """Why it has not passed, or why its search is not whole."""
        if self.errors:
            return f"errors: {len(self.errors)}, such as: {_commonest(self.errors)}"
        if self.verdict == Conclusion.ERROR:
            return "the search was cut short"
        if self.verdict != Conclusion.UNMEASURED:
            return ""
        levels = [reading.level for reading in self.originals if reading.level is not None]
        if not levels:
            return _commonest([reading.reason for reading in self.originals])
        if min(levels) >= HIGHEST_SCORE - MOST_GAIN or self.measured:
            return f"no score lay more than {MOST_GAIN} below the top; add clips that score lower"
        return "no chain that counts for it was scored"


@dataclass(frozen=True)
class Findings:
    clips: list[Sample]  # the user's rows, as drawn
    outcomes: list[Outcome]
    chains: int
    stopped: str
    copies: Mapping[Chain, Path]  # those that are kept
    provenance: Mapping[str, MetricInfo]
    caveat: str
    work: Work

    def having(self, verdict: Conclusion) -> list[str]:
        return [outcome.metric for outcome in self.outcomes if outcome.verdict == verdict]

    @property
    def exit_status(self) -> ExitStatus:
        return exit_status({outcome.verdict for outcome in self.outcomes})

    @property
    def conclusion(self) -> str:
        openings = {
            Conclusion.FOOLED: f"Fooled by more than {MOST_GAIN}",
            Conclusion.ERROR: "Not cleared, because of errors",
            Conclusion.PASSED: f"No gain above {MOST_GAIN}",
            Conclusion.UNMEASURED: "Not measured",
        }
        groups = ((opening, self.having(verdict)) for verdict, opening in openings.items())
        sentences = [f"{opening}: {', '.join(names)}." for opening, names in groups if names]
        early = [f"The search stopped early: {self.stopped}."] if self.stopped else []
        return " ".join([f"Chains tried: {self.chains}.", *sentences, *early])


def _commonest(reasons: Sequence[str]) -> str:
    return Counter(reasons).most_common(1)[0][0]
