"""Cut three clips of mosaics from the video, run the network, average to t, map to 1-5."""

from statistics import fmean

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, Finding, Options, Request, Response
from metric_tools.dover import rule
from metric_tools.dover.mosaics import Mosaics, normalised, protocol_mosaics, shown_mosaics
from metric_tools.dover.network import Technical, load_network
from metric_tools.media import Video
from metric_tools.media.video import display_details
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.weights import model_folder
from metric_tools.serving.serve import Service

NAME = "dover"
CHECKPOINT = "DOVER_plus_plus.pth"


def load(options: Options) -> Technical:
    model = options.required_model("network")
    device = torch_device(options.device)
    return load_network(model_folder(NAME, model) / CHECKPOINT, device)


def visual_quality(network: Technical, request: Request, options: Options) -> Response:
    """`raw_score` is the protocol's figure. The score comes from the clip as a viewer sees it."""
    video = Video(request.sample.video_path)
    protocols, shown = protocol_mosaics(video, options.seed), shown_mosaics(video, options.seed)
    t_by_clip = _t_by_clip(network, protocols)
    shown_t = np.array(t_by_clip)
    if (differs := (shown != protocols).reshape(len(shown), -1).any(axis=1)).any():
        shown_t[differs] = _t_by_clip(network, shown[differs])

    figure, score = rule.quality(fmean(t_by_clip)), rule.score(rule.quality(fmean(shown_t)))
    what = "DOVER++ rates the picture's technical quality below its best"
    finding = Finding(start=0, end=video.duration, what=what, cost=HIGHEST_SCORE - score)
    details = {
        "protocol_score": figure,
        "t": fmean(t_by_clip),
        "t_by_clip": t_by_clip,
        "shown_t": fmean(shown_t),
        "seed": options.seed,
        "findings": [finding.model_dump()],
        **display_details(video),
    }
    return Response.scored(score, figure, reason=str(finding), details=details)


def _t_by_clip(network: Technical, mosaics: Mosaics) -> list[float]:
    with INFERENCE:
        maps = network(normalised(mosaics, network.device)).double().cpu()
    return [float(t) for t in maps.flatten(1).mean(dim=1)]


service = Service(NAME, Options, load, {"visual_quality": visual_quality}, max_in_flight=2)
