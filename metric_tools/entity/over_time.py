"""The task `subject_consistency`: embed a few whole frames, and see what moves after each."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch

from metric_tools.contract import Response, Sample
from metric_tools.damage import motion, picture, screen
from metric_tools.damage.viewing import GreyFrames, view
from metric_tools.entity import copies, rule, shots, steadiness
from metric_tools.entity.embedders import Dinov2
from metric_tools.entity.placements import Original
from metric_tools.media import Video, read_image
from metric_tools.models.device import INFERENCE

SEARCHED_FRAMES = 8  # for a pasted reference


def measure(embedder: Dinov2, sample: Sample) -> Response:
    video = Video(sample.video_path)
    copied = _has_a_copy(video, sample)
    moments = steadiness.moments(video.frame_count, video.fps)
    embedded = [*(start for start, _ in moments[:-1] or moments), moments[-1][1]]
    seen = view(video, sorted(set(embedded)))
    box = screen.picture_box(seen.frames)

    cells, vectors, ruined = {}, {}, set()
    wanted = sorted({index for moment in moments for index in moment})
    for index, whole in zip(wanted, video.frames(wanted), strict=True):
        frame = whole[box]
        cells[index] = steadiness.cells(frame)
        if cells[index].std() < shots.BLANK_CONTRAST:
            ruined.add(index)
        if index in embedded:
            if shots.is_ruined(frame):
                ruined.add(index)
            with INFERENCE, torch.inference_mode():
                (vectors[index],) = embedder.embed([frame])

    alike = steadiness.likenesses([vectors[index] for index in embedded])
    noises, intact = (figures[-len(moments) :] for figures in _faults(seen, box))
    changes = {
        (start, end): steadiness.change(cells[start], cells[end])
        for start, end in moments
        if not ruined & {start, end}
    }
    lively = [
        steadiness.liveliness(changes[moment], noise) if moment in changes else 0.0
        for moment, noise in zip(moments, noises, strict=True)
    ]
    worth = np.multiply(lively, intact) * (rule.COPY_PENALTY if copied else 1)
    score = steadiness.score(alike, worth[-len(alike) :].tolist())

    still, lost = (len(changes) - sum(lively)) / len(moments), 1 - len(changes) / len(moments)
    damage = 1 - fmean(intact)
    details: dict[str, Any] = {
        "motion": fmean(change.mean() for change in changes.values()) if changes else 0.0,
        "still_share": still,
        "ruined_share": lost,
        "damage": damage,
    }
    found = {
        "still_picture": still > steadiness.FLAGGED,
        "ruined_frames": lost > 0,
        "damaged_picture": damage > steadiness.FLAGGED_DAMAGE,
        "copied_reference": copied,
    }
    if flags := [flag for flag, is_found in found.items() if is_found]:
        details["flags"] = flags
    reason = (
        f"still for {still:.0%} of the clip; blank or heavily blurred for {lost:.0%}; "
        f"blur, noise, flicker and disorder cost {damage:.0%}"
    )
    reason += "; a reference is pasted in" if copied else ""
    return Response.scored(score, fmean(alike), reason=reason, details=details)


def _has_a_copy(video: Video, sample: Sample) -> bool:
    originals = {path: [Original(read_image(path))] for path in sample.reference_image_paths}
    return bool(originals and copies.view(video, SEARCHED_FRAMES, originals).copied)


def _faults(seen: GreyFrames, box: screen.Box) -> tuple[Sequence[float], Sequence[float]]:
    """Each kept frame's noise, and its intactness."""
    thumbnails = seen.thumbnails_in(box)
    activity, flicker = motion.activity(thumbnails), motion.flicker(thumbnails, seen.rate)
    disorder = fmean(motion.disorder(thumbnails, seen.rate))
    smalls = [shots.small(frame[box]).astype(np.uint8) for frame in seen.frames]
    noises = [picture.noise(picture.halved(screen.on_screen(frame[box]))) for frame in seen.frames]
    return noises, [
        steadiness.intactness(
            softness=picture.softness(small, activity),
            noise=noise,
            flicker=flicker[place],
            disorder=disorder,
        )
        for small, noise, place in zip(smalls, noises, seen.places, strict=True)
    ]
