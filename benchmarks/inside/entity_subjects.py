"""Scores each photograph, as a clip of one frame, against each other one as an object."""

import json
import sys
from pathlib import Path

import torch

from metric_tools.entity.appearance import Detections
from metric_tools.entity.matching import Subject, follow
from metric_tools.entity.networks import Networks
from metric_tools.media import read_image
from metric_tools.protocols.multiref.roles import Entity

photos = [read_image(str(path)) for path in sorted(Path(sys.argv[1]).glob("*/*.jpg"))]
networks = Networks(json.loads(sys.argv[2]), torch.device("cpu"))
thing, no_heads = Entity(role="object", references=["@Image1"]), Detections([], [], [], [])
frames = [networks.observe(photo, {"object"}) for photo in photos]
subjects = [Subject(thing, [networks.portray(photo, no_heads)]) for photo in photos]
print(json.dumps([[follow([one], [frame])[0].score for frame in frames] for one in subjects]))
