"""Decode the sound, rate what can be heard of it, and map its production quality to 1-5."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from metric_tools.audiobox import rule
from metric_tools.audiobox.network import WINDOW, Aesthetics, prepare
from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.media import SAMPLE_RATE, Video, read_sound
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.weights import model_folder
from metric_tools.serving.serve import Service


class Rated(BaseModel):
    """What the other axes read of the details of `audio_quality`."""

    CE: float
    CU: float
    PC: float
    heard_quality: float
    silent_share: float
    loudness_db: float


def load(options: Options) -> Aesthetics:
    name = options.required_model("network")
    return Aesthetics(model_folder("audiobox", name), torch_device(options.device))


def audio_quality(network: Aesthetics, request: Request, options: Options) -> Response:
    if request.sample.has_sound is False:
        raise Unscored(Code.NOT_APPLICABLE, "the prompt asks for no sound")
    track = read_sound(request.sample.video_path)
    score, details = score_heard(network, track, Video(request.sample.video_path).duration)
    ratings = _rate(network, track)  # the protocol's figures, which silence raises
    return Response.scored(score, ratings["PQ"], details=ratings | details)


def other_axis(axis: str, network: Aesthetics, request: Request, options: Options) -> Response:
    rated = request.input("audio_quality", Rated)
    rated = rated or Rated(**audio_quality(network, request, options).details)
    rating, faint = getattr(rated, axis), rule.faintness(rated.loudness_db)
    flags = rule.flags(rated.silent_share, faint)
    earned = rule.score(rating)
    if axis == "PC":
        earned = rule.cleanly_made(earned, rated.heard_quality)
    score = rule.charged(earned, rated.silent_share, faint)
    return Response.scored(score, rating, details={"flags": flags} if flags else {})


def score_heard(
    network: Aesthetics, track: NDArray[np.float32], clip_seconds: float
) -> tuple[float, dict[str, Any]]:
    sound = prepare(track)
    quality = _rate(network, sound.heard)["PQ"]
    if len(sound.foreground) < len(sound.heard):  # a lull may lower the rating, but not raise it
        quality = min(quality, _rate(network, sound.foreground)["PQ"])
    silent_share = 1 - (len(track) - sound.silent_length) / max(
        len(track), clip_seconds * SAMPLE_RATE
    )
    faint = rule.faintness(sound.loudness_db)
    details: dict[str, Any] = {
        "heard_quality": quality,
        "silent_share": round(silent_share, 4),
        "loudness_db": round(sound.loudness_db, 2),
    }
    if flags := rule.flags(silent_share, faint):
        details["flags"] = flags
    return rule.charged(rule.score(quality), silent_share, faint), details


def _rate(network: Aesthetics, samples: NDArray[np.float32]) -> dict[str, float]:
    windows = [samples[start : start + WINDOW] for start in range(0, len(samples), WINDOW)]
    with INFERENCE:
        rated = [network.rate(window) for window in windows]
    return rule.track_ratings(rated, [len(window) for window in windows])


service = Service(
    name="audiobox",
    options=Options,
    load=load,
    tasks={
        "audio_quality": audio_quality,
        "content_enjoyment": partial(other_axis, "CE"),
        "content_usefulness": partial(other_axis, "CU"),
        "production_complexity": partial(other_axis, "PC"),
    },
    max_in_flight=2,
)
