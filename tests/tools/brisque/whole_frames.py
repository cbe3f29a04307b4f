"""Runs in the tool's environment: our regression on OpenCV's features of a clip's whole frames."""

import sys
from statistics import fmean

import cv2

from metric_tools.brisque.measure import Brisque
from metric_tools.brisque.rule import frame_indices
from metric_tools.damage.viewing import view
from metric_tools.media import Video

video, brisque = Video(sys.argv[1]), Brisque()
frames = view(video, frame_indices(video.frame_count)).frames
features = (cv2.quality.QualityBRISQUE_computeFeatures(frame).ravel() for frame in frames)
print(fmean(map(brisque.regression, features)))
