"""Find speech, track the faces on screen meanwhile, compare each with the sound, map to 1-5."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from metric_tools.contract import Code, Options, Request, Response, Unscored
from metric_tools.media import Video, read_sound
from metric_tools.models.device import INFERENCE, torch_device
from metric_tools.models.speech import SpeechDetector
from metric_tools.models.weights import model_folder
from metric_tools.serving.serve import Service
from metric_tools.serving.spec import tool_spec
from metric_tools.syncnet import rule
from metric_tools.syncnet.crops import crop_tracks, faces_camera
from metric_tools.syncnet.network import Embedder
from metric_tools.syncnet.s3fd import FaceDetector
from metric_tools.syncnet.tracks import (
    FPS,
    MIN_FRAMES,
    SAMPLES_PER_FRAME,
    Boxes,
    FaceTrack,
    candidates,
    detection_frames,
    frame_times,
    link,
    speech_windows,
)
from metric_tools.syncnet.verdict import Figure, Speaker, Synced, Window, one_figure, verdict

NAME = "syncnet"
STABLE_FACE_STEP = "stable_speaking_frontal_face"


class SyncNetOptions(Options):
    detect_every: int = Field(1, ge=1, le=FPS)  # frames; boxes in between are interpolated


class StableFace(BaseModel):
    """What this tool reads of the stable-face step's output."""

    keep: bool
    reason: str = ""


@dataclass(frozen=True)
class Models:
    device: torch.device
    speech: SpeechDetector
    find_faces: Callable[[Iterable[NDArray[np.uint8]]], Iterator[Boxes]]
    embedder: Embedder


def load(options: SyncNetOptions) -> Models:
    device = torch_device(options.device)
    cv2.setNumThreads(torch.get_num_threads())  # OpenCV ignores OMP_NUM_THREADS
    detector = FaceDetector(_checkpoint(options, "face_detector"), device)
    embedder = Embedder(_checkpoint(options, "network"), device)
    return Models(device, SpeechDetector(), detector, embedder)


def lip_sync(models: Models, request: Request, options: SyncNetOptions) -> Response:
    judged = request.input(STABLE_FACE_STEP, StableFace)
    video = Video(request.sample.video_path)
    sound = read_sound(video.path)
    # Speech comes first: the judge also rejects a silent clip, which would hide missing output.
    stretches = find_speech(models, video, sound)
    if judged and not judged.keep:
        cause = "the judge saw no stable, frontal speaker"
        raise Unscored(Code.NOT_APPLICABLE, f"{cause}: {judged.reason}" if judged.reason else cause)

    tracks = track_faces(models, video, stretches, options.detect_every)
    windows = compare(models, video, sound, list(chain(*stretches)), tracks)
    height, width, _ = next(video.frames([0])).shape
    return verdict(
        windows, (width, height), filtered=judged is not None, detect_every=options.detect_every
    )


def lse(figure: Figure, models: Models, request: Request, options: SyncNetOptions) -> Response:
    if synced := request.input("speech_lip_synchronization", Synced):
        return one_figure(figure, synced)
    response = lip_sync(models, request, options)
    return one_figure(figure, Synced(**response.details)) if response.score else response


def find_speech(models: Models, video: Video, sound: NDArray[np.float32]) -> list[list[range]]:
    """The windows of each stretch of speech, for as long as both picture and sound last."""
    frame_count = min(round(video.duration * FPS), len(sound) // SAMPLES_PER_FRAME)
    with INFERENCE:
        spans = models.speech.find(sound[: frame_count * SAMPLES_PER_FRAME])
    stretches = [speech_windows(span.start, span.end, frame_count) for span in spans]
    if not any(stretches):
        raise Unscored(Code.OUTPUT_MISSING, "no speech is heard in the clip")
    return stretches


def track_faces(
    models: Models, video: Video, stretches: list[list[range]], detect_every: int
) -> list[FaceTrack]:
    """Looks only at windows long enough to score, so no track crosses a pause."""
    searched = [
        detection_frames([window for window in windows if len(window) >= MIN_FRAMES], detect_every)
        for windows in stretches
    ]
    found = models.find_faces(video.frames_at(frame_times(chain(*searched))))
    return [track for frames in searched for track in link((n, next(found)) for n in frames)]


def compare(
    models: Models,
    video: Video,
    sound: NDArray[np.float32],
    windows: list[range],
    tracks: list[FaceTrack],
) -> list[Window]:
    """Decodes the clip a second time, which is cheaper than keeping whole frames for cropping."""
    fit = [candidates(tracks, window) for window in windows]
    wanted = (window for window, faces in zip(windows, fit, strict=True) if faces)
    pictures = video.frames_at(frame_times(chain(*wanted)))
    results = []
    for window, faces in zip(windows, fit, strict=True):
        speaker = None
        if faces:
            speaker = _speaker(models.embedder, faces, crop_tracks(faces, window, pictures), sound)
        seen = sum(bool(track.during(window).frames) for track in tracks)
        results.append(Window(window, seen, speaker))
    return results


def _speaker(
    embedder: Embedder,
    faces: list[FaceTrack],
    crops: list[NDArray[np.uint8]],
    sound: NDArray[np.float32],
) -> Speaker:
    heard = {
        span: embedder.sound(sound[span.start * SAMPLES_PER_FRAME : span.stop * SAMPLES_PER_FRAME])
        for span in {face.frames for face in faces}
    }
    syncs = [
        rule.sync_of(rule.distances_by_shift(embedder.lips(its_crops), heard[face.frames]))
        for face, its_crops in zip(faces, crops, strict=True)
    ]
    chosen = rule.speaker(syncs)
    return Speaker(faces[chosen], syncs[chosen], faces_camera(crops[chosen]))


def _checkpoint(options: SyncNetOptions, role: str) -> Path:
    spec = tool_spec(NAME)
    model = spec.models[role]
    if options.models.get(role) != model:
        raise Unscored(Code.BAD_REQUEST, f"the only {role} that {NAME} can load is '{model}'")
    return model_folder(NAME, model) / spec.weights_of(model).files[0]


service = Service(
    name=NAME,
    options=SyncNetOptions,
    load=load,
    tasks={
        "speech_lip_synchronization": lip_sync,
        "lse_c": partial(lse, "lse_c"),
        "lse_d": partial(lse, "lse_d"),
    },
    max_in_flight=2,
)
