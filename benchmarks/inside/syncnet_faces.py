"""syncnet_faces.py CLIP...: each clip's speech, and the largest Haar face in each frame."""

import json
import sys

import cv2

from metric_tools.media import Video, read_sound
from metric_tools.models.speech import SpeechDetector
from metric_tools.syncnet.crops import CASCADE
from metric_tools.syncnet.tracks import FPS, frame_times

SHRINK = 3

cv2.setNumThreads(1)
cascade, detector = cv2.CascadeClassifier(str(CASCADE)), SpeechDetector()


def largest_face(frame):
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
    found = sorted(cascade.detectMultiScale(small, 1.1, 4, minSize=(60, 60)), key=lambda f: f[2])
    return [[int(SHRINK * v) for v in (x, y, x + w, y + h)] for x, y, w, h in found[-1:]]


def survey(path):
    video = Video(path)
    frames = video.frames_at(frame_times(range(round(video.duration * FPS))))
    speech = [(span.start, span.end) for span in detector.find(read_sound(path))]
    return {"speech": speech, "faces": list(map(largest_face, frames))}


print(json.dumps(list(map(survey, sys.argv[1:]))))
