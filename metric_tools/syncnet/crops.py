"""Cuts out the faces that SyncNet sees, and checks that they face the camera."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.syncnet.rule import is_steady_frontal
from metric_tools.syncnet.tracks import Boxes, FaceTrack

SIDE = 224  # pixels
MARGIN = 1.30  # the crop's side over the box's longer side
SHARE_ABOVE = 0.45  # of the crop, above the box's centre
GREY = (110, 110, 110)

CASCADE = Path(cv2.data.haarcascades, "haarcascade_frontalface_default.xml")
CHECKED_FRAMES = 8
CASCADE_SETTINGS = {"scaleFactor": 1.1, "minNeighbors": 4, "minSize": (24, 24)}


def crop(frame: NDArray[np.uint8], box: Boxes) -> NDArray[np.uint8]:
    side = MARGIN * (box[2:] - box[:2]).max()
    corner = (box[:2] + box[2:]) / 2 - side * np.array([0.5, SHARE_ABOVE])
    step = side / SIDE
    left, top = corner + (step - 1) / 2  # OpenCV counts from the centre of the first pixel
    to_frame = np.array([[step, 0, left], [0, step, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, to_frame, (SIDE, SIDE), flags=flags, borderValue=GREY)


def crop_tracks(
    tracks: Sequence[FaceTrack], window: range, pictures: Iterator[NDArray[np.uint8]]
) -> list[NDArray[np.uint8]]:
    """Each track's crops. Takes the window's frames, and no more, from `pictures`."""
    crops = [np.empty((len(track.frames), SIDE, SIDE, 3), np.uint8) for track in tracks]
    for frame in window:
        picture = next(pictures)
        for track, its_crops in zip(tracks, crops, strict=True):
            if frame in track.frames:
                n = frame - track.frames.start
                its_crops[n] = crop(picture, track.boxes[n])
    return crops


def faces_camera(crops: NDArray[np.uint8]) -> bool:
    cascade = cv2.CascadeClassifier(str(CASCADE))  # threads cannot share one
    faces = []
    for n in np.linspace(0, len(crops) - 1, CHECKED_FRAMES).astype(int):
        grey = cv2.cvtColor(crops[n], cv2.COLOR_RGB2GRAY)
        found = cascade.detectMultiScale(grey, **CASCADE_SETTINGS)
        # The order of equal faces depends on OpenCV's threads, so their position breaks ties.
        faces.append(max((tuple(f / SIDE) for f in found), key=lambda f: (f[2], f), default=None))
    return is_steady_frontal(faces)
