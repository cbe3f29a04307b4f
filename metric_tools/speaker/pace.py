"""How much a voice says. Brief speech needs a lower cosine, and mere haste must not earn that."""

from collections.abc import Sequence

from pydantic import BaseModel

from metric_tools.contract import Sample
from metric_tools.protocols.multiref.owed_sound import owed_speech
from metric_tools.protocols.multiref.timing import TimedLine, Times, length, within

ORDINARY = 1.5  # times the least time in which a line can be said


class Lines(BaseModel):
    """Of the step `timed_lines`."""

    lines: list[TimedLine] = []


def unhurried_seconds(speech: Sequence[Times], lines: Sequence[TimedLine]) -> float:
    """How long that speech would last if none of its lines were said faster than is ordinary."""
    seconds = length(speech)
    for line in lines:
        if line.start is not None and line.end is not None and line.end > line.start:
            ordinary = ORDINARY * owed_speech(Sample(spoken_lines=[line.text]))
            haste = max(0.0, ordinary / (line.end - line.start) - 1)
            seconds += haste * length(within(speech, [(line.start, line.end)]))
    return seconds
