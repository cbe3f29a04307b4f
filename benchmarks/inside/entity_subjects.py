"""Scores each photograph as one moment of a living clip, against each reference as an object."""

import json
import sys
from pathlib import Path

import torch

from metric_tools.contract import Sample
from metric_tools.entity.matching import Timeline, by_looks
from metric_tools.entity.networks import Networks
from metric_tools.entity.references import ReferenceLibrary
from metric_tools.entity.subjects import cast_of
from metric_tools.media import read_image
from metric_tools.protocols.multiref.roles import Entity

networks = Networks(json.loads(sys.argv[2]), torch.device("cpu"))
library, thing = ReferenceLibrary(networks), Entity(role="object", references=["@Image1"])
subjects, photos = {}, []
for first in sorted(Path(sys.argv[1]).glob("*/00.jpg")):
    references = library.of(Sample(reference_image_paths=[str(first)]))
    subjects[first.parent.name] = cast_of([thing], references, "").subjects[0]
    photos += sorted(set(first.parent.glob("*.jpg")) - {first})

scores = []
for path in photos:
    photo = read_image(str(path))
    frames, timeline = {0: networks.observe(photo, {"object"})}, Timeline([0], [0], [1], (1, 1))
    accounts = by_looks(list(subjects.values()), frames, [1], timeline)
    by_name = {name: account.score for name, account in zip(subjects, accounts, strict=True)}
    scores.append([path.parent.name, by_name])
print(json.dumps(scores))
