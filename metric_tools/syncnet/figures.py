"""LSE-C and LSE-D as metrics of their own, from the details of lip sync."""

from statistics import fmean
from typing import Literal

from pydantic import BaseModel, field_validator

from metric_tools.contract import Response
from metric_tools.syncnet.rule import Sync, typical_offset, window_score
from metric_tools.syncnet.verdict import WindowStatus

Figure = Literal["lse_c", "lse_d"]
_WEIGHTS = {"lse_c": (1, 0), "lse_d": (0, 1)}


class ScoredWindow(BaseModel):
    lse_c: float
    lse_d: float
    offset_frames: int


class Synced(BaseModel):
    speech_share_scored: float
    windows: list[ScoredWindow]

    @field_validator("windows", mode="before")
    @classmethod
    def _scored_only(cls, windows: object) -> object:
        if not (isinstance(windows, list) and all(isinstance(w, dict) for w in windows)):
            raise ValueError("it must be a list of objects")
        if scored := [window for window in windows if window.get("outcome") == WindowStatus.SCORED]:
            return scored
        raise ValueError("no window was scored")


def one_figure(figure: Figure, synced: Synced) -> Response:
    """The figure is blind to a constant delay. Its score is not."""
    syncs = [Sync(w.lse_c, w.lse_d, w.offset_frames) for w in synced.windows]
    details = {
        "offset_frames": typical_offset([sync.offset for sync in syncs]),
        "speech_share_scored": synced.speech_share_scored,
    }
    score = fmean(window_score(sync, *_WEIGHTS[figure]) for sync in syncs)
    return Response.scored(score, fmean(getattr(sync, figure) for sync in syncs), details=details)
