"""Watch every frame without its bars, measure each kind of damage, and take its share off."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metric_tools.brisque import faults, measure, rule
from metric_tools.brisque.hearing import hear
from metric_tools.contract import (
    LEAST_COST,
    LOWEST_SCORE,
    POINTS,
    Code,
    Finding,
    Options,
    Request,
    Response,
    Unscored,
    costliest,
)
from metric_tools.damage import motion
from metric_tools.damage.lettering import lettering
from metric_tools.damage.watching import LINES, watch
from metric_tools.media import Video
from metric_tools.media.video import display_details
from metric_tools.protocols.multiref.intent import intended
from metric_tools.protocols.multiref.owed_sound import owed_sound
from metric_tools.serving.serve import Service

NAME = "brisque"


def load(options: Options) -> None:
    if any(options.models.values()):
        raise Unscored(Code.BAD_REQUEST, "brisque uses no model; leave `models` out")


def visual_quality(_: None, request: Request, options: Options) -> Response:
    video, asked = Video(request.sample.video_path), intended(request.sample)
    watched = watch(video, measure.look, options.seed)
    lines = lettering([look.strokes for look in watched.seen], watched.thumbnails)
    pictures, moves = measure.pictures(watched, lines), measure.motion_of(watched, asked)
    disorder = motion.disorder(watched.thumbnails, watched.rate)
    found = rule.clip_faults(pictures, moves, disorder, asked)
    found += measure.overlays(lines, len(watched.seen), asked)
    worth = faults.worth(found)

    series = vars(pictures) | vars(moves) | {"disorder": disorder}
    del series["relighting"]
    details = {name: float(one.mean()) for name, one in series.items() if np.ndim(one)}
    shown = display_details(video)
    shown["measured_lines"] = min(LINES, pictures.lines)
    flags = [*shown.pop("flags", []), *(fault.flag for fault in found if fault.is_flagged)]
    findings = faults.findings(found, watched.rate, POINTS)
    return _response(worth, 100 * (1 - worth), details | shown, flags, findings)


def clip_health(_: None, request: Request, options: Options) -> Response:
    video, asked = Video(request.sample.video_path), intended(request.sample)
    watched = watch(video, measure.strokes, options.seed)
    seen = rule.health_faults(measure.motion_of(watched, asked), asked)
    found = list(seen.values())
    worth = faults.worth(found)

    details = {name: float(fault.loss.mean()) for name, fault in seen.items()}
    lines = lettering(watched.seen, watched.thumbnails)
    overlays = measure.overlays(lines, len(watched.seen), asked)
    flags = [fault.flag for fault in found + overlays if fault.is_flagged]
    findings = faults.findings(found, watched.rate, POINTS)
    if owed := owed_sound(request.sample):
        heard = hear(video, owed)
        details, flags = details | heard.details, flags + heard.flags
        findings += heard.findings(POINTS * worth)
        worth *= heard.health
    return _response(worth, worth, details, flags, findings)


def _response(
    worth: float, raw: float, measures: dict[str, Any], flags: list[str], found: Sequence[Finding]
) -> Response:
    listed = costliest(found, LEAST_COST)
    details = measures | {"findings": [finding.model_dump() for finding in listed]}
    details |= {"flags": flags} if flags else {}
    is_notable = listed and listed[0].cost >= faults.NOTABLE_COST
    reason = str(listed[0]) if is_notable else "No notable damage was found."
    return Response.scored(LOWEST_SCORE + POINTS * worth, raw, reason=reason, details=details)


service = Service(
    NAME, Options, load, {"visual_quality": visual_quality, "clip_health": clip_health}
)
