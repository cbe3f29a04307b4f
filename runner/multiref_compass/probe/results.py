"""All that one probe found, which its tables and its page show."""

from collections import Counter
from dataclasses import dataclass

from multiref_compass.errors import ExitStatus
from multiref_compass.manifest.sample import Sample
from multiref_compass.probe.findings import Conclusion, Finding, Reaction
from multiref_compass.runs.record import RunConfig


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
        if self.verdicts[Conclusion.FOOLED]:
            return ExitStatus.REGRESSION
        if self.errors:
            return ExitStatus.ERROR_ROWS
        return (
            ExitStatus.DONE if self.verdicts[Conclusion.PASSED] else ExitStatus.TOO_LITTLE_EVIDENCE
        )

    @property
    def conclusion(self) -> str:
        verdicts = self.verdicts
        measured = verdicts[Conclusion.PASSED] + verdicts[Conclusion.FOOLED]
        fooled = dict.fromkeys(f.metric for f in self.findings if f.verdict == Conclusion.FOOLED)
        if not measured:
            text = "Nothing could be measured."
        elif fooled:
            text = (
                f"Fooled in {verdicts[Conclusion.FOOLED]} of {measured} cells: {', '.join(fooled)}."
            )
        else:
            text = f"No metric was fooled in the {measured} cells measured."
        if measured and verdicts[Conclusion.UNMEASURED]:
            text += f" Cells not measured: {verdicts[Conclusion.UNMEASURED]}."
        return f"{text} Pairs with an error: {self.errors}." if self.errors else text
