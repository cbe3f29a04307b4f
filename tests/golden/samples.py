"""What the cases are made of. A relative path names a file that `derive` writes."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import av
import numpy as np
from PIL import Image

from tests.clips import numbered, write_clip, write_picture
from tests.tools.entity.yunet import MARKER
from tests.workers import ROOT

MEDIA = ROOT / "examples/media"
REFERENCES = MEDIA / "references"
SUBTITLES = ROOT / "examples/autobench/subtitles/launch.json"
MUTE, MARKED_CLIP, MARKED_PICTURE = Path("mute.mp4"), Path("marked.mkv"), Path("marked.png")
OFFSET = Path("offset.mov")

LAUNCH = {
    "video_path": MEDIA / "faithful/demo_board1_001.mp4",
    "prompt": "@Image1, wearing an orange flight suit, moves in from the left at the launch pad of "
    "@Image2. A countdown timer beeps. In the voice of @Audio1, @Image1 says, "
    '"The weather is clear and the rocket is ready to fly tonight."',
    "reference_image_paths": [REFERENCES / "astronaut.jpg", REFERENCES / "launch_pad.jpg"],
    "reference_audio_path": REFERENCES / "woman.wav",
    "reference_json_path": REFERENCES / "demo_board1_001.json",
}
COFFEE = {
    "video_path": MEDIA / "faithful/demo_board2_001.mp4",
    "prompt": "First @Image1, wearing an orange flight suit, moves in from the left over the brick "
    "pavement of @Image3. Then the cup of @Image2 slides in from the right. A small bell rings. "
    '@Image1 says, "After a long day at work I always want some hot coffee."',
    "reference_image_paths": [REFERENCES / f"{n}.jpg" for n in ("astronaut", "cup", "pavement")],
    "reference_json_path": REFERENCES / "demo_board2_001.json",
}
DEGRADED = LAUNCH | {"video_path": MEDIA / "degraded/demo_board1_001.mp4"}
WRONG_SUBJECT = LAUNCH | {"video_path": MEDIA / "wrong_subject/demo_board1_001.mp4"}
SILENT = LAUNCH | {"video_path": MUTE}
INAUDIBLE = LAUNCH | {"video_path": OFFSET}
REPLAYED = LAUNCH | {"reference_audio_path": LAUNCH["video_path"]}
TWO_VOICES = LAUNCH | {"reference_audio_path": [REFERENCES / "man.wav", REFERENCES / "woman.wav"]}
CLIP_ALONE = {"video_path": LAUNCH["video_path"]}


@dataclass(frozen=True)
class Case:
    sample: dict
    options: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    replies: list = field(default_factory=list)  # the loopback judge's `answers`, call by call


def derive(folder):
    """Nothing here is encoded with loss, since an encoder's output may depend on the CPU."""
    with av.open(LAUNCH["video_path"]) as source, av.open(folder / MUTE, "w") as target:
        copy = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = copy
                target.mux(packet)
    write_clip(folder / OFFSET, numbered(25), sound=np.full(16_000, 0.1), sound_codec="pcm_s16le")
    with av.open(COFFEE["video_path"]) as source:
        frames = [_marked(f.to_image()) for f in islice(source.decode(video=0), 30, None, 30)]
    write_clip(folder / MARKED_CLIP, frames, codec="ffv1", pixel_format="bgr0")
    with Image.open(REFERENCES / "photographer.jpg") as picture:
        write_picture(folder / MARKED_PICTURE, _marked(picture))


def _marked(picture):
    """The synthetic face detector finds a face only under its marker."""
    pixels = np.array(picture.resize((640, 360)))
    pixels[32:64, 256:288] = MARKER
    return pixels
