"""Find speech, follow the faces, compare each mouth with the sound, map to 1-5."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.lips import script, source, sync
from metric_tools.lips.faces import follow
from metric_tools.lips.features import FPS, SAMPLES_PER_FRAME, Mouth
from metric_tools.lips.hearing import SpeechEncoder
from metric_tools.lips.matching import Comparison, utterances
from metric_tools.lips.mesh import FaceMesh
from metric_tools.lips.speech import SpeechDetector
from metric_tools.media import Video, read_sound
from metric_tools.models.weights import model_folder
from metric_tools.protocols.multiref.identities import Identities
from metric_tools.protocols.multiref.timing import TIMED_LINES, TimedLines
from metric_tools.serving.serve import Service
from metric_tools.serving.spec import tool_spec

NAME = "lips"
FACE_IDENTITY = "face_identity"


@dataclass(frozen=True)
class Models:
    mesh: FaceMesh
    speech: SpeechDetector
    encoder: SpeechEncoder


def load(options: Options) -> Models:
    if options.models != tool_spec(NAME).models:
        raise Unscored(Code.BAD_REQUEST, f"{NAME} can load no other models than its own")
    cv2.setNumThreads(1)
    return Models(
        FaceMesh(),
        SpeechDetector(),
        SpeechEncoder(model_folder(NAME, options.required_model("encoder"))),
    )


def lip_sync(models: Models, request: Request, options: Options) -> Response:
    off_screen = script.off_screen_share(request.sample)
    video = Video(request.sample.video_path)
    sound = sound_during(video)
    if not (speech := utterances(models.speech.voiced(sound))):
        raise Unscored(Code.OUTPUT_MISSING, "no speech is heard in the clip")
    return sync.lip_sync(
        Comparison(mouths(models, video), models.encoder.features(sound)), speech, off_screen
    )


def who_speaks(models: Models, request: Request, options: Options) -> Response:
    identities, timed = (
        request.input(FACE_IDENTITY, Identities),
        request.input(TIMED_LINES, TimedLines),
    )
    if identities is None or timed is None:
        raise Unscored(Code.BAD_REQUEST, f"it needs the inputs {FACE_IDENTITY} and {TIMED_LINES}")
    roles = script.cast(request.sample, timed.lines, identities)
    video = Video(request.sample.video_path)
    clip = Comparison(mouths(models, video), models.encoder.features(sound_during(video)))
    return source.source_correctness(clip, roles, identities)


def sound_during(video: Video) -> NDArray[np.float32]:
    """As long as the picture: a track that ends early is followed by silence."""
    length = frame_count(video) * SAMPLES_PER_FRAME
    sound = read_sound(video.path)[:length]
    return np.pad(sound, (0, length - len(sound)))


def mouths(models: Models, video: Video) -> list[Mouth]:
    times = ((frame + 0.5) / FPS for frame in range(frame_count(video)))
    return follow(models.mesh, video.frames_at(times))


def frame_count(video: Video) -> int:
    return max(1, round(video.duration * FPS))


service = Service(
    NAME, Options, load, {"speech_lip_synchronization": lip_sync, "source_correctness": who_speaks}
)
