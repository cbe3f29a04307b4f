"""Says in words what each line lost."""

from metric_tools.contract import HIGHEST_SCORE, Finding
from metric_tools.whisper.listening import HeardLine, Hearing

MOST_FINDINGS = 10


def about(line: HeardLine, heard: Hearing) -> str:
    """A clause."""
    name = f'the line "{line.text}"'
    if line.overlapped:
        return f"{name} is said over another voice, so its words cannot all be checked"
    if not heard.transcript:
        return f"no speech is heard for {name}"
    clause = f"{line.right:.0%} of {name} is heard" if line.right < 1 else f"{name} is heard"
    words = "1 word that belongs" if heard.added == 1 else f"{heard.added} words that belong"
    return f"{clause}, beside {words} to no line" if heard.added else clause


def findings(heard: Hearing) -> list[Finding]:
    """A line that is not heard is missing from the whole clip."""
    found = [
        Finding(
            start=line.start or 0,
            end=heard.seconds if line.end is None else line.end,
            what=about(line, heard),
            cost=round((HIGHEST_SCORE - line.level) / len(heard.lines), 4),
        )
        for line in heard.lines
        if line.level < HIGHEST_SCORE
    ]
    return sorted(found, key=lambda finding: -finding.cost)[:MOST_FINDINGS]


def reason(heard: Hearing) -> str:
    if not heard.transcript:
        return "No speech is heard."
    worst = next(map(str, findings(heard)), "Every line is heard, and nothing was lost.")
    return f"{worst} Whisper wrote: {heard.transcript}"
