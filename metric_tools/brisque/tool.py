"""Decode a few frames at their own size, measure each, average, map to 1-5."""

from metric_tools.brisque import rule
from metric_tools.brisque.measure import MIN_SIDE, Brisque
from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.media import Video
from metric_tools.media.container import bad_media
from metric_tools.serving.serve import Service
from metric_tools.serving.spec import tool_spec

NAME = "brisque"


def load(options: Options) -> Brisque:
    if options.models != tool_spec(NAME).models:
        raise Unscored(Code.BAD_REQUEST, "brisque has one built-in model; leave `models` out")
    return Brisque()


def visual_quality(brisque: Brisque, request: Request, options: Options) -> Response:
    video = Video(request.sample.video_path)
    indices = rule.frame_indices(video.frame_count)
    figures = []
    for frame in video.frames(indices):
        if min(frame.shape[:2]) < MIN_SIDE:
            raise bad_media(video.path, f"its frames are under {MIN_SIDE} pixels on a side")
        figures.append(brisque.figure(frame))
    figure = rule.clip_figure(figures)
    details = {"frames": indices, "frame_figures": figures, "flat_frames": figures.count(None)}
    return Response.scored(rule.score(figure), figure, details=details)


service = Service(NAME, Options, load, {"visual_quality": visual_quality})
