"""Cut three clips of mosaics from the video, run the network, average to t, map to 1-5."""

from metric_tools.contract import Options, Request, Response
from metric_tools.dover import rule
from metric_tools.dover.mosaics import normalised, read_mosaics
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
    video = Video(request.sample.video_path)
    mosaics = read_mosaics(video, options.seed)
    with INFERENCE:
        maps = network(normalised(mosaics, network.device)).double().cpu()
    t = maps.mean().item()
    quality = rule.quality(t)
    details = {
        "t": t,
        "t_by_clip": maps.flatten(1).mean(dim=1).tolist(),
        "seed": options.seed,
        **display_details(video),
    }
    return Response.scored(rule.score(quality), quality, details=details)


service = Service(NAME, Options, load, {"visual_quality": visual_quality}, max_in_flight=2)
