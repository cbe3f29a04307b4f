"""The task `subject_consistency`: whether a few whole frames are alike, and the clip alive."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import cv2
import numpy as np
import torch

from metric_tools.contract import POINTS, Effect, Finding, Response, Sample
from metric_tools.damage import detail, motion, watching
from metric_tools.entity import findings, rule
from metric_tools.entity.embedders import Dinov2
from metric_tools.entity.footage import Footage, survey
from metric_tools.entity.mentions import asks_for_a_camera_move
from metric_tools.media import Video
from metric_tools.models.device import INFERENCE
from metric_tools.protocols.multiref.intent import intended

FRAMES = 8
MOTION_SECONDS = 0.25
FLAGGED_STILL, FLAGGED_RUINED, FLAGGED_DAMAGE = 0.5, 0.05, 0.2  # shares of the clip
CLAUSES = {
    "ruined": "the picture is blank or smeared",
    "still": "nothing has motion of its own",
    "unlike": "the picture is unlike the earlier ones",
    "blur": "the picture is blurred",
    "noise": "the picture is noisy",
    "flicker": "the picture flickers",
    "disorder": "the frames are out of order",
}


def measure(embedder: Dinov2, sample: Sample, seed: int) -> Response:
    video, asked = Video(sample.video_path), intended(sample)
    footage = survey(video, seed, FRAMES)
    vectors, noises = [], []
    for frame in footage.frames(video, range(len(footage.places))):
        grey = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), np.uint8)
        noises.append(detail.bands(watching.resized(grey, min(watching.LINES, *grey.shape))).noise)
        with INFERENCE, torch.inference_mode():
            vectors += embedder.embed([frame])

    moves = asks_for_a_camera_move(sample.prompt or sample.chinese_prompt)
    shots = footage.timeline.shots if Effect.CUTS in asked else None
    alike = rule.likenesses(vectors, shots, moves)
    steady = [rule.steadiness(alike.get(moment, 1)) for moment in range(len(vectors))]
    cells, rate = footage.watched.thumbnails, footage.watched.rate
    flicker = motion.flicker(cells, rate, across_cuts=Effect.CUTS not in asked)
    damage = rule.intactness(
        blur=np.array(footage.watched.seen),
        noise=_for_every_frame(footage, noises),
        flicker=flicker * (Effect.FLICKER not in asked),
        disorder=np.full(len(cells), motion.disorder(cells, rate).mean()),
    )
    factors = {"ruined": footage.intact, "still": footage.life(asked)}
    factors |= {"unlike": _for_every_frame(footage, steady), **damage}

    losses = [
        rule.losses(dict(zip(factors, at, strict=True)))
        for at in zip(*factors.values(), strict=True)
    ]
    found = findings.greatest(
        Finding(
            start=run[0] / rate,
            end=(run[-1] + 1) / rate,
            what=clause,
            cost=POINTS * sum(losses[n][cause] for n in run) / len(cells),
        )
        for cause, clause in CLAUSES.items()
        for run in findings.runs({n: loss[cause] for n, loss in enumerate(losses)})
    )
    still = float(np.mean((1 - factors["still"]) * footage.intact))
    ruined, damaged = 1 - footage.intact.mean(), 1 - _product(list(damage.values()))
    gap = min(max(1, round(MOTION_SECONDS * rate)), len(cells) - 1)
    details: dict[str, Any] = {
        "motion": float(np.abs(cells[gap:] - cells[: len(cells) - gap]).mean()),
        "still_share": still,
        "ruined_share": float(ruined),
        "damage": damaged,
        "findings": [finding.model_dump(mode="json") for finding in found],
    }
    raised = {
        "still_picture": still > FLAGGED_STILL,
        "ruined_frames": ruined > FLAGGED_RUINED,
        "damaged_picture": damaged > FLAGGED_DAMAGE,
    }
    if flags := [flag for flag, is_raised in raised.items() if is_raised]:
        details["flags"] = flags
    return Response.scored(
        rule.one_to_five(_product(list(factors.values()))),
        fmean(rule.likenesses(vectors).values() or [1]),
        reason=str(found[0]) if found else "The picture is steady and alive throughout.",
        details=details,
    )


def _for_every_frame(footage: Footage, by_moment: Sequence[float]) -> motion.Series:
    onsets = [footage.onset(moment, None) for moment in range(len(by_moment) + 1)]
    return np.repeat(
        by_moment, np.diff(np.rint(np.multiply(onsets, footage.watched.rate))).astype(int)
    )


def _product(factors: Sequence[motion.Series]) -> float:
    return float(np.prod(factors, axis=0).mean())
