"""Speech content against the transcripts of AISHELL-1 and GRID."""

import csv
import tempfile
from pathlib import Path

import av
import numpy as np

from benchmarks.material import shared_folder
from benchmarks.shares import share
from benchmarks.trust.row import Row
from metric_tools.media import SAMPLE_RATE, read_sound
from multiref_compass.runtimes.venv import VenvRuntime
from tests.tools.audiobox.tracks import clip_with
from tests.tools.speaker.replays import coded
from tests.workers import fetch_weights, serving

METRIC, BACKEND = "speech_content_accuracy", "[Whisper](backends/whisper.md)"
# GRID names a recording by the first letters of its words, with a letter and a digit as they are.
COMMANDS = {"b": "bin", "l": "lay", "p": "place", "s": "set"}
COLOURS = {"b": "blue", "g": "green", "r": "red", "w": "white"}
PLACES = {"a": "at", "b": "by", "i": "in", "w": "with"}
ENDINGS = {"a": "again", "n": "now", "p": "please", "s": "soon"}


def rows():
    data = shared_folder() / "data"
    fetch_weights("whisper")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(VenvRuntime(), "whisper", [folder]) as ask,
    ):

        def score(sound, line):
            clip = clip_with(sound, Path(folder, "clip.mov"))
            response = ask(METRIC, video_path=clip, spoken_lines=[line])
            if response.score is None:
                raise RuntimeError(response.reason)
            return response.score

        yield _mandarin(score, data, Path(folder))
        yield _english(score, data)


def _mandarin(score, data, folder):
    with (data / "mandarin/transcripts.csv").open(encoding="utf-8") as file:
        entries = list(csv.DictReader(file))
    lines = [entry["text"] for entry in entries]
    sounds = [read_sound(str(data / "mandarin" / e["file"]), generated=False) for e in entries]
    compressed = [coded(sound, folder / "a.m4a", "aac", 44_100, 48_000) for sound in sounds]
    far = np.roll(lines, len(lines) // 2).tolist()
    own, again, other = (
        np.array(list(map(score, *pairs)))
        for pairs in ((sounds, lines), (compressed, lines), (sounds, far))
    )
    return Row(
        METRIC,
        BACKEND,
        f"AISHELL-1's transcripts of {len(lines)} Mandarin utterances by one reader; not held out",
        f"The clip's own line scores 4 or more in {share(own >= 4)}, and another 2 or less in "
        f"{share(other <= 2)}; AAC at 48 kbit/s leaves the score as it is in {share(own == again)}",
    )


def _english(score, data):
    own, changed = [], []
    for path in sorted(data.glob("lips/grid/*.mpg")):
        sound, name = _mpeg_sound(path), path.stem
        own.append(score(sound, _sentence(name)))
        colour, ending = "g" if name[1] != "g" else "r", "s" if name[5] != "s" else "n"
        others = (name[0] + colour + name[2:], name[:5] + ending)
        changed += [score(sound, _sentence(other)) for other in others]
    own, changed = np.array(own), np.array(changed)
    return Row(
        METRIC,
        BACKEND,
        f"GRID's sentences, such as 'bin blue at F 2 now', by {len(own)} speakers; held out",
        f"The clip's own line scores 4 or more in {share(own >= 4)}, and 5 in {share(own == 5)}; "
        f"with one word changed it scores 5 in {share(changed == 5)}",
    )


def _sentence(name):
    command, colour, place, letter, digit, ending = name
    words = COMMANDS[command], COLOURS[colour], PLACES[place], letter.upper()
    return f"{' '.join(words)} {digit.replace('z', '0')} {ENDINGS[ending]}."


def _mpeg_sound(path):
    """The tools do not read MPEG program streams."""
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(path) as container:
        frames = [new for old in container.decode(audio=0) for new in resampler.resample(old)]
    sound = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return sound / max(1, np.abs(sound).max())
