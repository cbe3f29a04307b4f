"""Says in words what each line lost, and when."""

from metric_tools.contract import HIGHEST_SCORE, Finding, costliest
from metric_tools.protocols.multiref.timing import Times, length
from metric_tools.whisper import rule
from metric_tools.whisper.listening import HeardLine, Hearing


def about(line: HeardLine, heard: Hearing) -> str:
    """A clause."""
    clause = _own_fault(line, heard)
    if _own_level(line) == line.level:
        return clause
    return f"{clause}, beside {_added(heard)}"


def findings(heard: Hearing) -> list[Finding]:
    count = len(heard.lines)
    found = [
        _finding(
            line.wrong or _owed(n, heard),
            _own_fault(line, heard),
            (HIGHEST_SCORE - _own_level(line)) / count,
        )
        for n, line in enumerate(heard.lines)
        if _own_level(line) < HIGHEST_SCORE
    ]
    if cost := sum(_own_level(line) - line.level for line in heard.lines) / count:
        times = max(heard.unasked, key=lambda times: length([times]), default=(0, heard.seconds))
        found.append(_finding(times, f"the speech has {_added(heard)}", cost))
    return costliest(found)


def reason(heard: Hearing) -> str:
    if not heard.transcript:
        return "No speech is heard."
    worst = next(map(str, findings(heard)), "Every line is heard, and nothing was lost.")
    return f"{worst} Whisper wrote: {heard.transcript}"


def _own_level(line: HeardLine) -> int:
    """Were no words added."""
    return line.level if line.overlapped else max(line.level, rule.level(line.right))


def _own_fault(line: HeardLine, heard: Hearing) -> str:
    name = f'the line "{line.text}"'
    if line.overlapped:
        return f"{name} is said over another voice, so its words cannot all be checked"
    if not heard.transcript:
        return f"no speech is heard for {name}"
    if line.right <= 0:
        return f"{name} is not heard"
    if line.right < 1:
        return f"only {min(line.right, 0.99):.0%} of {name} is heard"
    return f"{name} is heard"


def _added(heard: Hearing) -> str:
    words = "1 word that belongs" if heard.added == 1 else f"{heard.added} words that belong"
    return f"{words} to no line"


def _owed(n: int, heard: Hearing) -> Times:
    """A line's own time or, if it is not heard, the time between its neighbours."""
    line = heard.lines[n]
    if line.start is not None and line.end is not None:
        return line.start, line.end
    start = max((other.end for other in heard.lines[:n] if other.end is not None), default=0)
    later = (other.start for other in heard.lines[n + 1 :] if other.start is not None)
    end = min(later, default=heard.seconds)
    return (start, end) if start < end else (0, heard.seconds)


def _finding(times: Times, what: str, cost: float) -> Finding:
    return Finding(start=times[0], end=times[1], what=what, cost=round(cost, 4))
