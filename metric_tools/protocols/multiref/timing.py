"""When the wanted lines are heard: the output of the step `timed_lines`."""

from pydantic import BaseModel

TIMED_LINES = "timed_lines"


class TimedLine(BaseModel):
    speaker: str  # such as "@Image1", or a row's own words for someone; empty if unknown
    text: str
    start: float | None  # seconds from the first frame; None for a line that is not heard
    end: float | None


class TimedLines(BaseModel):
    lines: list[TimedLine]  # in the row's order
