"""A run with real, tiny clips, in which a clip's brightness is its true quality."""

import json
import re

import numpy as np

from metric_tools.media.video import Video
from metric_tools.storage.store import file_digest
from tests.clips import flat, tone, write_clip, write_picture, write_sound
from tests.run_folders import write_run

METRIC = "visual_quality"
MODELS = ("ourmodel", "rivalmodel")
HOSTILE = '</script><img src=x onerror="window.hit=1"> 猫'


def truth(model, prompt):
    return (4 if model == MODELS[0] else 1) + prompt % 2


def quality_of(path):
    [frame] = Video(str(path)).frames([0])
    return round(frame[frame.shape[0] // 2, frame.shape[1] // 2].mean() / 40)


def write_rated_run(folder, prompts=3):
    """The generators differ in all that a file can tell. The metric hardly tells them apart."""
    media = folder / "secretfolder"
    media.mkdir(parents=True)
    image = write_picture(media / "ourmodel-face.png", flat((200, 30, 30)))
    voice = write_sound(media / "ourmodel-voice.wav", tone(0.3))
    clips = {}
    for model in MODELS:
        for parity in (0, 1):
            level, path = 40 * truth(model, parity), media / f"{model}-{parity}"
            if model == MODELS[0]:
                frames, sound = [flat(level, 128, 96)] * 12, np.stack([tone(0.5, rate=44100)] * 2)
                clip = write_clip(f"{path}.mp4", frames, sound=sound, rate=44100, fps=24)
            else:
                clip = write_clip(f"{path}.mkv", [flat(level)] * 4, sound=tone(0.5), fps=8)
            clips[model, parity] = clip

    def sample(prompt, model):
        clip = clips[model, prompt % 2]
        return {
            "prompt": f"{HOSTILE} {prompt}",
            "video_path": clip,
            "reference_image_paths": [image],
            "reference_audio_path": voice,
            "file_sha256": {"video_path": [file_digest(clip)]},
        }

    scores = {m: [3.8765 + truth(m, p) / 10 for p in range(prompts)] for m in MODELS}
    return write_run(folder / "run", {METRIC: scores}, sample=sample)


def key_of(run, study):
    return json.loads((run / "rating_keys" / f"{data_of(study)['key']}.json").read_text())


def data_of(study):
    page = (study / "index.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
