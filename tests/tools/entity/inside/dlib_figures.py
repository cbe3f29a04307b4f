"""Runs with the tool's libraries: what our code makes of the faces that record_dlib.py lists."""

import json
import sys
from pathlib import Path

import torch

from metric_tools.entity import dlib_faces
from metric_tools.entity.appearance import Box
from metric_tools.media import read_image
from metric_tools.models.weights import model_folder

sys.path.insert(0, str(Path(__file__).parent))
from record_dlib import FACES, bare_chip, picture_of

folder = model_folder("entity", "davisking/dlib-models")
predictor = dlib_faces.ShapePredictor(folder / dlib_faces.SHAPE_FILE)
network = dlib_faces.ResNet(folder / dlib_faces.NETWORK_FILE, torch.device("cpu"))
report = {"network alone": network(bare_chip(read_image)[None])[0].tolist()}
for name, (*_, corners) in FACES.items():
    picture = picture_of(name, read_image)
    points = predictor.points(picture, Box(*corners))
    report[name] = {
        "points": [[point.real, point.imag] for point in points],
        "vector": network(dlib_faces.chip(picture, points)[None])[0].tolist(),
    }
print(json.dumps(report))
