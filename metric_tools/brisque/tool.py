"""Crop the bars, measure a few pictures at one size and the motion of all, map to 1-5."""

from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from metric_tools.brisque import health, rule
from metric_tools.brisque.measure import Brisque
from metric_tools.contract import Code, Options, Request, Response, Sample, Unscored
from metric_tools.damage import motion, picture, screen
from metric_tools.damage.viewing import MIN_SIDE, thumbnail, view
from metric_tools.media import Video
from metric_tools.media.video import display_details
from metric_tools.protocols.multiref.dialogue import wanted_lines
from metric_tools.serving.serve import Service
from metric_tools.serving.spec import tool_spec

NAME = "brisque"

LEAST_PICTURE = 0.25  # of the frame; what is smaller, such as a logo on black, has no bars


def load(options: Options) -> Brisque:
    if options.models != tool_spec(NAME).models:
        raise Unscored(Code.BAD_REQUEST, "brisque has one built-in model; leave `models` out")
    return Brisque()


def visual_quality(brisque: Brisque, request: Request, options: Options) -> Response:
    video = Video(request.sample.video_path)
    indices = rule.frame_indices(video.frame_count)
    viewing = view(video, indices)
    box = screen.picture_box(viewing.frames)
    pictures = _pictures(brisque, [frame[box] for frame in viewing.frames])
    thumbnails = viewing.thumbnails_in(box)
    moves = rule.Motion(
        blank=motion.blank(thumbnails),
        frozen=motion.frozen(thumbnails, viewing.rate),
        flicker=motion.flicker(thumbnails, viewing.rate),
        disorder=motion.disorder(thumbnails, viewing.rate),
    )
    figure = rule.clip_figure(pictures, viewing.places, moves)

    details = {
        "frames": indices,
        "screen_brisque": rule.mean_figure([one.figure for one in pictures]),
        "softness": fmean(one.softness for one in pictures),
        "noise": fmean(one.noise for one in pictures),
        "blockiness": fmean(one.blockiness for one in pictures),
        **{name: fmean(series) for name, series in vars(moves).items()},
        **display_details(video),
    }
    return Response.scored(rule.score(figure), figure, details=details)


def _pictures(brisque: Brisque, frames: list[screen.Grey]) -> list[rule.Picture]:
    screens = [screen.on_screen(frame) for frame in frames]
    activity = motion.activity(np.array([thumbnail(shown) for shown in screens]))
    return [
        rule.Picture(
            figure=brisque.figure(picture.dithered(half), motion.broadened(activity)),
            softness=picture.softness(shown, activity),
            noise=picture.noise(half),
            blockiness=picture.blockiness(stored, shown),
        )
        for stored, shown, half in zip(frames, screens, map(picture.halved, screens), strict=True)
    ]


class Barless(Video):
    """A clip without its black bars, so that they do not coarsen its thumbnails."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        frames = super().frames(rule.frame_indices(self.frame_count))
        greys = [np.asarray(Image.fromarray(frame).convert("L")) for frame in frames]
        self._box = screen.picture_box(greys)
        inside = greys[0][self._box]
        if inside.size < LEAST_PICTURE * greys[0].size or min(inside.shape) < MIN_SIDE:
            self._box = slice(None), slice(None)

    def frames(self, indices: Iterable[int]) -> Iterator[NDArray[np.uint8]]:
        return (frame[self._box] for frame in super().frames(indices))


def clip_health(brisque: Brisque, request: Request, options: Options) -> Response:
    video = Barless(request.sample.video_path)
    viewing = view(video, [])
    seen = health.picture_faults(viewing.thumbnails, viewing.rate)
    details: dict[str, Any] = vars(seen).copy()
    figure, flags = seen.health, seen.flags
    if not _asks_for_silence(request.sample):
        heard = health.hear(video)
        details |= vars(heard)
        figure, flags = figure * heard.health, flags + heard.flags
    shares = {name: share for name, share in details.items() if name.endswith("_share")}
    found = [f"{name[:-6].replace('_', ' ')} {s:.0%}" for name, s in shares.items() if s >= 0.005]
    reason = ", ".join([*found, "faint sound"] if "faint_sound" in flags else found)
    details |= {"flags": flags} if flags else {}
    return Response.scored(health.score(figure), figure, reason=reason, details=details)


def _asks_for_silence(sample: Sample) -> bool:
    if sample.has_sound is not False or sample.has_music:
        return False
    return not (sample.has_speech or wanted_lines(sample))


service = Service(
    NAME, Options, load, {"visual_quality": visual_quality, "clip_health": clip_health}
)
