"""The task `subject_consistency`: embed a few whole frames, and see what moves after each."""

from statistics import fmean
from typing import Any

import torch

from metric_tools.contract import Response
from metric_tools.entity import shots, steadiness
from metric_tools.entity.embedders import Dinov2
from metric_tools.media import Video
from metric_tools.models.device import INFERENCE


def measure(embedder: Dinov2, video: Video) -> Response:
    moments = steadiness.moments(video.frame_count, video.fps)
    embedded = [*(start for start, _ in moments[:-1] or moments), moments[-1][1]]
    box = shots.inside_bars(list(map(shots.line_levels, video.frames(embedded))))

    cells, vectors, ruined = {}, {}, set()
    wanted = sorted({index for moment in moments for index in moment})
    for index, frame in zip(wanted, map(box.crop, video.frames(wanted)), strict=True):
        cells[index] = steadiness.cells(frame)
        if cells[index].std() < shots.BLANK_CONTRAST:
            ruined.add(index)
        if index in embedded:
            if shots.is_ruined(frame):
                ruined.add(index)
            with INFERENCE, torch.inference_mode():
                (vectors[index],) = embedder.embed([frame])

    alike = steadiness.likenesses([vectors[index] for index in embedded])
    changes = {
        (start, end): steadiness.change(cells[start], cells[end])
        for start, end in moments
        if not ruined & {start, end}
    }
    lively = [steadiness.liveliness(changes[m]) if m in changes else 0.0 for m in moments]
    still, lost = (len(changes) - sum(lively)) / len(moments), 1 - len(changes) / len(moments)
    details: dict[str, Any] = {
        "motion": fmean(change.mean() for change in changes.values()) if changes else 0.0,
        "still_share": still,
        "ruined_share": lost,
    }
    found = {"still_picture": still > steadiness.FLAGGED, "ruined_frames": lost > 0}
    if flags := [flag for flag, is_found in found.items() if is_found]:
        details["flags"] = flags
    reason = f"still for {still:.0%} of the clip; blank or heavily blurred for {lost:.0%}"
    score = steadiness.score(alike, lively[-len(alike) :])
    return Response.scored(score, fmean(alike), reason=reason, details=details)
