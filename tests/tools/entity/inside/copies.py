"""Whether a copy is reported: in clips that start from their reference, and in pasted ones."""

import json
import sys
from pathlib import Path

from metric_tools.entity.copies import view
from metric_tools.entity.placements import Original
from metric_tools.media import Video, read_image

report = []
for clip, reference, count in json.loads(Path(sys.argv[1]).read_text()):
    video = Video(clip)
    picture = read_image(reference) if reference else next(video.frames([0]))
    report.append(bool(view(video, count, {"@Image1": [Original(picture)]}).copied))
print(json.dumps(report))
