"""Speech content on changed English clips, and in the wrong language.

An argument names another recogniser, such as openai/whisper-small.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.material import MEDIA, shared_folder
from metric_tools.media import read_sound
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import clip_with, with_noise
from tests.workers import ROOT, fetch_weights, serving

WEATHER = "The weather is very nice today, let us go to the park."
# espeak's voice, and what it says in place of that line.
TRANSLATIONS = {
    "en-us": WEATHER,
    "es": "Hoy hace muy buen tiempo, vamos al parque.",
    "de": "Das Wetter ist heute sehr schön, gehen wir in den Park.",
    "cmn-latn-pinyin": "今天天气很好，我们去公园吧。",
}


def saying(line):
    return f'@Image1 says, "{line}"'


def check_changes(listen, data):
    records = json.loads((data / "t2av/prompts.json").read_text(encoding="utf-8"))
    prompts = {data / "t2av" / n: r["prompt"] for n, r in records.items() if r["speech_prompt"]}
    with (ROOT / "examples/demo.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["model_name"] == "faithful"]
    prompts |= {MEDIA.parent / row["video_path"]: row["prompt"] for row in rows}
    other = read_sound(str(data / "mocha/MoCha/03.mp4"))
    for clip, prompt in prompts.items():
        sound = read_sound(str(clip))
        energy = np.cumsum(sound**2) / np.sum(sound**2)
        changes = {
            "as it is": sound,
            "6 dB quieter": sound / 2,
            "inverted": -sound,
            "one channel inverted": np.array([sound, -sound]),
            "hiss 18 dB below": with_noise(sound, 18),
            "first 60% of the energy muted": sound * (energy > 0.6),
            "silence": sound * 0,
            "another clip's sound": other,
        }
        print(clip.name, {name: listen(new, prompt).score for name, new in changes.items()})


def check_wrong_language(listen, scratch):
    if not shutil.which("espeak-ng"):
        print("not run: the wrong languages, which espeak-ng speaks")
        return
    path = str(scratch / "speech.wav")
    for voice, said in TRANSLATIONS.items():
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", path, said], check=True)
        response = listen(read_sound(path, generated=False), saying(WEATHER))
        print(f"{response.score:g} for an English line in {voice}; {response.reason}")


def main() -> None:
    data, models = shared_folder() / "data", {"recogniser": sys.argv[1]} if sys.argv[1:] else {}
    fetch_weights("whisper", models)
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(VenvRuntime(), "whisper", [scratch]) as ask,
    ):

        def listen(sound, prompt):
            clip = clip_with(sound, Path(scratch, "clip.mov"))
            options = {"models": models}
            return ask("speech_content_accuracy", options, video_path=clip, prompt=prompt)

        check_changes(listen, data)
        check_wrong_language(listen, Path(scratch))


if __name__ == "__main__":
    main()
