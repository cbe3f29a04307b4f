import json

import pytest

from tests.commands import write_manifest


@pytest.fixture(scope="session")
def real_manifest(data, tmp_path_factory):
    """The five real clips that have sound, each with a stranger's voice as its reference."""
    prompts = json.loads((data / "t2av/prompts.json").read_text())
    rows = [
        {"sample_id": f"t2av{entry['index']}", "model_name": name.partition("-")[2][:-4]}
        | {"prompt": entry["prompt"], "video_path": data / "t2av" / name}
        for name, entry in prompts.items()
    ]
    rows += [
        {"sample_id": f"talking{n}", "model_name": "real", "prompt": "@Image1 talks to the camera."}
        | {"video_path": data / f"talking/demo{n}_video.mp4"}
        for n in (1, 2)
    ]
    references = {
        "reference_audio_path": data / "speakers/1998/1998-15444-0002.flac",
        "reference_image_paths": data / "s2v/lawn_refs/0_woman.png",
    }
    path = tmp_path_factory.mktemp("real") / "real.csv"
    return write_manifest(path, [row | references for row in rows])
