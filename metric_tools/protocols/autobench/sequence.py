"""Which frames of a long video are shown, and where its subtitles stand between them."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, TypeAdapter

from metric_tools.protocols.autobench.rule import frame_count

SHORTEST_CUE = 1.0  # seconds; a shorter one is widened about its middle

_Clock = Annotated[str, StringConstraints(pattern=r"^\d+:\d+:\d+([.,]\d+)?$")]


@dataclass(frozen=True)
class Cue:
    start: float  # seconds into the video
    end: float
    text: str


class _InSeconds(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    timestamp: tuple[float, float | None]
    text: str


class _ByClock(BaseModel):
    start: _Clock
    end: _Clock
    line: str


_SUBTITLES = TypeAdapter(list[_InSeconds | _ByClock])


def frame_indices(duration: float, fps: float, most: int, *, whole: bool = False) -> list[int]:
    """The protocol's step is a whole number of frames, so it stops short of the end."""
    count, total = frame_count(duration, most), int(duration * fps)
    return [i * total // count if whole else i * (total // count) for i in range(count)]


def read_cues(subtitles: object, offset: float, duration: float) -> list[Cue]:
    """From either of LongVideoBench's shapes. A cue with no end lasts as long as the video."""
    cues = []
    for given in _SUBTITLES.validate_python(subtitles):
        if isinstance(given, _InSeconds):
            (start, end), text = given.timestamp, given.text
        else:
            start, end, text = _seconds(given.start), _seconds(given.end), given.line
        cues.append(Cue(start - offset, duration if end is None else end - offset, text))
    return cues


def interleave(
    times: Sequence[float], cues: Iterable[Cue], duration: float, *, whole: bool = False
) -> list[int | str]:
    """Places in `times`, and texts. The protocol drops a cue during which no frame is shown."""
    sequence: list[int | str] = []
    shown = 0
    for cue in cues:
        middle = (cue.start + cue.end) / 2
        due = max(shown, bisect_right(times, middle))
        sequence += range(shown, due)
        shown = due
        start, end = cue.start, cue.end
        if end - start < SHORTEST_CUE:
            start, end = middle - SHORTEST_CUE / 2, middle + SHORTEST_CUE / 2
        # A subtitle file may cover a longer film, of which the video is an excerpt.
        heard = start < duration and end > 0
        if cue.text.strip() and (heard if whole else any(start < t < end for t in times)):
            sequence.append(cue.text)
    return [*sequence, *range(shown, len(times))]


def _seconds(clock: str) -> float:
    hours, minutes, seconds = map(float, clock.replace(",", ".").split(":"))
    return hours * 3600 + minutes * 60 + seconds
