"""From a fault that is planted in a real clip, through the real tools, to a click in the report."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from metric_tools.media import SAMPLE_RATE, Video, read_sound
from tests.clips import write_clip, write_picture
from tests.commands import run, write_manifest

pytestmark = pytest.mark.tools

FPS, SECONDS, SIZE = 25, 4, (360, 640)
# The metric that must find each fault, and the second at which it begins and goes on to the end.
PLANTED = {
    "picture": ("visual_quality", 2.6),
    "face": ("entity_fidelity", 2.2),
    "lips": ("speech_lip_synchronization", 1.6),
    "sound": ("audio_quality", 1.2),
}


def frames_of(path):
    frames = Video(str(path)).frames_at(n / FPS for n in range(FPS * SECONDS))
    return [np.asarray(Image.fromarray(frame).resize(SIZE)) for frame in frames]


def blurred(frame):
    return np.asarray(Image.fromarray(frame).filter(ImageFilter.GaussianBlur(5)))


@pytest.fixture(scope="module")
def planted(data, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("planted"), data / "talking/demo2_video.mp4"
    own, strangers = frames_of(source), frames_of(data / "talking/demo1_video.mp4")
    sound = read_sound(str(source))[: SAMPLE_RATE * SECONDS]
    later = next(Video(str(source)).frames_at([2 * SECONDS]))
    reference = write_picture(folder / "face.png", later)
    for fault, (metric, start) in PLANTED.items():
        cut = round(start * FPS)
        rest = {
            "picture": map(blurred, own[cut:]),
            "face": strangers[cut:],
            "lips": [own[cut]] * len(own[cut:]),
            "sound": own[cut:],
        }[fault]
        heard = sound * (np.arange(len(sound)) < start * SAMPLE_RATE) if fault == "sound" else sound
        clip = write_clip(folder / f"{fault}.mp4", [*own[:cut], *rest], sound=heard, fps=FPS)
        row = {"sample_id": "p", "model_name": fault, "prompt": "@Image1 talks to the camera."}
        row |= {"video_path": clip, "reference_image_paths": reference}
        run(
            *("evaluate", "--input", write_manifest(folder / f"{fault}.csv", [row])),
            *("--output", folder / fault, "--result-cache", folder / "cache"),
            *("--profile", "lite", "--runtime", "venv", "--metrics", metric),
        )
    return folder


@pytest.mark.parametrize("fault", PLANTED)
def test_a_click_on_the_greatest_finding_lands_on_the_fault(reader, planted, fault):
    reader.open(planted / fault, "sample", id="p")
    reader.page.locator(".lane").click(position={"x": 1, "y": 1})
    assert reader.times()[0] < 0.2
    reader.page.locator(".finding").first.click()
    assert reader.times()[0] == pytest.approx(PLANTED[fault][1], abs=0.2)
