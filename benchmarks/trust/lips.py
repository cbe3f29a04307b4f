"""Lip sync against planted faults and against people's votes, and who speaks where that is known.

The map was fitted on none of these clips, but the rule's thresholds were set with them in view.
"""

import csv
import json
import tempfile
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from benchmarks.material import shared_folder
from benchmarks.trust.row import Row, auc, with_interval
from metric_tools.media import SAMPLE_RATE, Video, read_sound
from metric_tools.media.loudness import levelled
from multiref_compass import Scorer
from multiref_compass.runtimes.venv import VenvRuntime
from tests.clips import write_clip, write_picture
from tests.workers import ROOT, fetch_weights, run_script, serving

SYNC, SOURCE = "speech_lip_synchronization", "source_correctness"
BACKEND = "[Face mesh + Whisper](backends/lips.md)"
FRAME_MS = 40
CLEAR = 0.8  # of the votes
TURN_SECONDS, FPS, SIDE = 3, 25, 256
QUICK = {"preset": "ultrafast", "crf": "18"}


def rows():
    lips = shared_folder() / "data/lips"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        grid = [_remuxed(path, folder) for path in sorted(lips.glob("grid/*.mpg"))]
        real = [*grid, *sorted(lips.glob("rated/real/*.mp4"))]
        yield from sync_rows(lips, real, folder)
        yield source_row(real, folder)


def sync_rows(lips, real, folder):
    with (lips / "rated/pairs.csv").open() as file:
        pairs = [pair for pair in csv.DictReader(file) if pair["question"] == "lip"]
    trials = [*real, *sorted(lips.glob("rated/wav2lip/*.mp4"))]
    rated = sorted({lips / "rated" / name for pair in pairs for name in _clips(pair)})
    script, folders = ROOT / "benchmarks/inside/lips_trials.py", [lips, folder]
    fetch_weights("lips")
    found = run_script(VenvRuntime(), "lips", script, *trials, "--rated", *rated, folders=folders)
    yield _faults_row(found["pieces"])
    yield _votes_row(pairs, {name: clip["score"] for name, clip in found["rated"].items()})


def _faults_row(pieces):
    def against(wrong):
        def statistic(groups):
            drawn = [piece for group in groups for piece in group]
            scores = [outcome["score"] for piece in drawn for outcome in wrong(piece)]
            return auc([piece["own"]["score"] for piece in drawn], scores)

        return with_interval(statistic, people, draws=500)

    def is_found(piece, shift):
        own, moved = piece["own"]["offset_ms"], piece["shifted"][shift]["offset_ms"]
        return None not in (own, moved) and abs(moved - own - int(shift)) <= FRAME_MS

    people = _grouped(pieces, "person")
    found = [[is_found(p, shift) for p in group for shift in p["shifted"]] for group in people]
    return Row(
        SYNC,
        BACKEND,
        f"Faults planted in {len(pieces)} pieces of 3 to 5 s, of {len(people)} people (GRID, and "
        "ADTH-QA's real and Wav2Lip clips); none was fitted on",
        f"AUC {against(lambda piece: piece['other'])} against another's sound, and "
        f"{against(lambda piece: piece['shifted'].values())} against a shift of 0.2 to 0.4 s, "
        f"which is found within a frame in {with_interval(_pooled, found)}",
    )


def _votes_row(pairs, scores):
    """A tie counts half. A voter is held against the majority of the others."""

    def agrees(pair):
        first, second = (scores[name] for name in _clips(pair))
        return (1 + np.sign(first - second) * np.sign(np.subtract(*_votes(pair)))) / 2

    def voters(pair):
        a, b = _votes(pair)
        return (a * (1 + np.sign(a - 1 - b)) + b * (1 + np.sign(b - 1 - a))) / 2 / (a + b)

    def share(measure, chosen):
        groups = _grouped(chosen, "sample_id")
        return with_interval(_pooled, [list(map(measure, group)) for group in groups])

    clear = [pair for pair in pairs if max(_votes(pair)) >= CLEAR * sum(_votes(pair))]
    return Row(
        SYNC,
        BACKEND,
        f"ADTH-QA's 15 raters, on {len(pairs)} pairs of generated clips; none was fitted on",
        f"Agrees in {share(agrees, clear)} of the {len(clear)} clear pairs, and in "
        f"{share(agrees, pairs)} of all; a tie counts half",
        f"One with the others' majority: {share(voters, clear)} and {share(voters, pairs)}",
    )


def source_row(real, folder):
    """Two people side by side speak in turn, and the one who is not heard mouths other words."""
    fetch_weights("whisper")
    with serving(VenvRuntime(), "whisper", [folder]) as ask:
        people = [_person(path, folder, ask) for path in real]
    samples = [
        _side_by_side(person, people[place - 1], place % 2 == 0, folder)
        for place, person in enumerate(people)
    ]
    with Scorer(metrics=[SOURCE], profile="lite", runtime="venv") as scorer:
        table = scorer.score(samples)
    if len(unscored := table[table[f"{SOURCE}.status"] != "scored"]):
        raise RuntimeError(unscored[f"{SOURCE}.reason"].iloc[0])
    details = map(json.loads, table[f"{SOURCE}.details"])
    right = [[item["score"] > 3 for item in clip["items"]] for clip in details]
    return Row(
        SOURCE,
        BACKEND,
        f"Known speakers of {sum(map(len, right))} lines, in {len(samples)} side-by-side clips of "
        f"{len(people)} real people (GRID, ADTH-QA) in which both mouths move; none was fitted on",
        f"The right face alone is named for {with_interval(_pooled, right)} of the lines",
    )


def _person(path, folder, ask):
    """The last turn in which Whisper hears a line. The photograph is the first frame."""
    video = Video(str(path))
    whole = np.pad(read_sound(str(path)), (0, SAMPLE_RATE))
    for start in range(round(video.duration) - TURN_SECONDS, -1, -TURN_SECONDS):
        times = [0, *(start + (n + 0.5) / FPS for n in range(TURN_SECONDS * FPS))]
        photo, *frames = (
            np.array(ImageOps.fit(Image.fromarray(frame), (SIDE, SIDE)))
            for frame in video.frames_at(times)
        )
        sound = levelled(whole[start * SAMPLE_RATE :][: TURN_SECONDS * SAMPLE_RATE])
        alone = Path(write_clip(folder / "alone.mp4", frames, sound=sound, options=QUICK))
        heard = ask("speech_content_accuracy", video_path=alone, spoken_lines=["Hello."])
        if line := heard.details["transcript"]:
            photo = write_picture(folder / f"{path.stem}.png", photo)
            return {"photo": photo, "frames": frames, "sound": sound, "line": line}
    raise RuntimeError(f"Whisper hears no line in {path.name}")


def _side_by_side(first, second, first_is_left, folder):
    left, right = (first, second) if first_is_left else (second, first)
    frames = [np.hstack(both) for both in zip(left["frames"], right["frames"], strict=True)]
    path = folder / f"{Path(first['photo']).stem}-{Path(second['photo']).stem}.mp4"
    sound = np.concatenate([first["sound"], second["sound"]])
    return {
        "video_path": write_clip(path, frames * 2, sound=sound, options=QUICK),
        "prompt": "@Image1 and @Image2 talk.",
        "reference_image_paths": [first["photo"], second["photo"]],
        "spoken_lines": [
            {"speaker": f"@Image{n}", "text": person["line"]}
            for n, person in enumerate((first, second), 1)
        ],
    }


def _remuxed(path, folder):
    """The tools read no MPEG program streams."""
    with av.open(path) as source, av.open(folder / f"{path.stem}.mkv", "w") as target:
        copies = [target.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            if packet.size and packet.dts is not None:
                packet.stream = copies[packet.stream.index]
                target.mux(packet)
    return folder / f"{path.stem}.mkv"


def _clips(pair):
    return [f"{pair[side]}/{pair['sample_id']}.mp4" for side in ("model_a", "model_b")]


def _votes(pair):
    return int(pair["votes_a"]), int(pair["votes_b"])


def _grouped(records, key):
    names = sorted({record[key] for record in records})
    return [[record for record in records if record[key] == name] for name in names]


def _pooled(groups):
    return np.concatenate(groups).mean()
