"""Decode the sound, rate it in 10 s windows, and map its production quality to 1-5."""

from metric_tools.audiobox import rule
from metric_tools.audiobox.network import WINDOW, Aesthetics
from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.media import read_sound
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.weights import model_folder
from metric_tools.serving.serve import Service


def load(options: Options) -> Aesthetics:
    name = options.required_model("network")
    return Aesthetics(model_folder("audiobox", name), torch_device(options.device))


def audio_quality(network: Aesthetics, request: Request, options: Options) -> Response:
    samples = read_sound(request.sample.video_path)
    if not len(samples):
        raise Unscored(Code.OUTPUT_MISSING, "the clip's sound ends before its first frame")
    windows = [samples[start : start + WINDOW] for start in range(0, len(samples), WINDOW)]
    with INFERENCE:
        rated = [network.rate(window) for window in windows]
    ratings = rule.track_ratings(rated, [len(window) for window in windows])
    quality = ratings["PQ"]
    details = ratings | {"audio_technical_quality": quality}
    return Response.scored(rule.score(quality), quality, details=details)


service = Service("audiobox", Options, load, {"audio_quality": audio_quality}, max_in_flight=2)
