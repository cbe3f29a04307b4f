"""Speech content in Chinese, and in the wrong language. Needs espeak-ng, which does the speaking.

An argument names another recogniser, such as openai/whisper-small.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from metric_tools.media import read_sound
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import clip_with
from tests.workers import fetch_weights, serving

WEATHER = "The weather is very nice today, let us go to the park."
MANDARIN = "cmn-latn-pinyin"
# The line wanted, espeak's voice, what it says, and the score that this deserves.
CASES = [
    (WEATHER, "en-us", WEATHER, "5"),
    (WEATHER, "es", "Hoy hace muy buen tiempo, vamos al parque.", "1"),
    (WEATHER, "de", "Das Wetter ist heute sehr schön, gehen wir in den Park.", "1"),
    (WEATHER, MANDARIN, "今天天气很好，我们去公园吧。", "1"),
    ("今天天气很好，我们去公园吧。", "en-us", WEATHER, "2"),
    ("今天天气很好，我们去公园吧。", MANDARIN, "今天天气很好，我们去公园吧。", "5"),
    ("你好，很高興認識你。", MANDARIN, "你好，很高兴认识你。", "5"),
    ("我有3个朋友，他们都是中国人。", MANDARIN, "我有三个朋友，他们都是中国人。", "5"),
    ("请把桌子上的书给他。", MANDARIN, "今天天气很好，我们去公园吧。", "1"),
]


def main() -> None:
    models = {"recogniser": sys.argv[1]} if sys.argv[1:] else {}
    fetch_weights("whisper", models)
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(VenvRuntime(), "whisper", [scratch]) as ask,
    ):
        sound = str(Path(scratch, "speech.wav"))
        for line, voice, said, deserved in CASES:
            subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", sound, said], check=True)
            clip = clip_with(read_sound(sound, generated=False), Path(scratch, "clip.mov"))
            prompt = f'@Image1 says, "{line}"'
            response = ask(
                "speech_content_accuracy", {"models": models}, video_path=clip, prompt=prompt
            )
            print(
                f"{response.score} (deserves {deserved}) for {line} in {voice}; {response.reason}"
            )


if __name__ == "__main__":
    main()
