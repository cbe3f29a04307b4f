"""Makes the guide's clips: 40 prompts by four stand-in generators.

    .venv/bin/python examples/stand_ins.py [FOLDER]

No model is run. A clip is a silent, one-second pan over one of the demo's photographs. Its prompt
asks for a still photograph, since `visual_quality` would otherwise count the clip as frozen.
"""

import json
import sys
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageFilter

PHOTOGRAPHS = Path(__file__).with_name("media") / "references"
SUBJECTS = ("astronaut", "cup", "launch_pad", "photographer")
PROMPTS, FPS, SIDE = 40, 6, 192
# Each generator's blur, in pixels, and whether it fails on every third prompt.
GENERATORS = {
    "base": (0.72, False),
    "tuned": (0.72, False),
    "blurry": (2.5, False),
    "patchy": (0.55, True),
}


def main(folder: Path) -> None:
    prompts = {f"pan{n:02}": SUBJECTS[n % len(SUBJECTS)] for n in range(PROMPTS)}
    (folder / "references").mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    for number, (name, subject) in enumerate(prompts.items()):
        photograph = Image.open(PHOTOGRAPHS / f"{subject}.jpg").convert("RGB")
        photograph.save(folder / "references" / f"{name}.jpg")
        corner = random.uniform(0, 1, 2) * (np.array(photograph.size) - SIDE - 4 * FPS)
        for generator, (blur, is_patchy) in GENERATORS.items():
            blurred = photograph.filter(ImageFilter.GaussianBlur(blur * random.uniform(0.7, 1.3)))
            if not (is_patchy and number % 3 == 0):
                pan(blurred, *corner.astype(int), folder / generator / f"{name}.mp4")
    with (folder / "samples.jsonl").open("w", encoding="utf-8") as file:
        for name in prompts:
            prompt = f"A pan over part {name[3:]} of a still photograph."
            print(json.dumps({"sample_id": name, "prompt": prompt}), file=file)


def pan(picture: Image.Image, left: int, top: int, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as clip:
        video = clip.add_stream("libx264", rate=FPS, options={"qp": "12", "threads": "1"})
        video.width = video.height = SIDE
        for x in range(left, left + 4 * FPS, 4):
            frame = av.VideoFrame.from_image(picture.crop((x, top, x + SIDE, top + SIDE)))
            clip.mux(video.encode(frame))
        clip.mux(video.encode())


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "outputs/clips"))
