"""Scores sets of references against every clip, whose frames are detected and embedded once."""

import json
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from metric_tools.contract import Sample
from metric_tools.entity import rule, stills
from metric_tools.entity.matching import branches, follow
from metric_tools.entity.tool import EntityOptions, Model
from metric_tools.media import Video
from metric_tools.protocols.multiref.roles import Entity

data, plan = Path(sys.argv[1]), json.loads(sys.argv[2])
options = EntityOptions(**plan["options"])
model = Model(options)


def observed(clip):
    video = Video(str(clip))
    frames = video.frames(video.even_indices(options.frames))
    return [model.networks.observe(frame, {"human", "object", "scene"}) for frame in frames]


def base_scores(roles):
    entities = [Entity(role=r, references=[f"@Image{n}"]) for n, r in enumerate(roles.values(), 1)]
    references = model.library.of(Sample(reference_image_paths=list(map(str, roles))))
    subjects, _ = model.subjects(entities, references)
    return {clip: rule.base_score(branches(follow(subjects, seen))) for clip, seen in clips.items()}


def scores_of_cut(clip, moment):
    video = Video(str(data / clip))
    (frame,) = video.frames([int(moment * video.frame_count)])
    box = stills.subject_box(model.networks.detect(frame).people, frame)
    with tempfile.NamedTemporaryFile(suffix=".png") as file:
        Image.fromarray(box.crop(frame)).save(file.name)
        return base_scores({file.name: "human"})


clips = {clip.relative_to(data).as_posix(): observed(clip) for clip in sorted(data.rglob("*.mp4"))}
report = {
    "lawn": base_scores({data / picture: role for picture, role in plan["lawn"].items()}),
    "cuts": [scores_of_cut(clip, moment) for clip, moment in plan["cuts"]],
}
print(json.dumps(report | {"cpu_seconds": time.process_time()}))
