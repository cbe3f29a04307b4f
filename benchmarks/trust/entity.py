"""Whether `lite` prefers the right person, and the right thing, to every other."""

import json
import tempfile
from itertools import islice
from pathlib import Path

import av
import numpy as np

from benchmarks.material import shared_folder
from benchmarks.trust.row import Row, auc, with_interval
from multiref_compass.runtimes.venv import VenvRuntime
from tests.clips import write_clip, write_picture
from tests.tools.entity.rows import LITE, NO_FACES, frame_of
from tests.workers import ROOT, fetch_weights, run_script, serving

PAGE = "(backends/entity.md)"
PROMPT = "The person in @Image1 talks."
FRAMES, LONG_SIDE = 75, 960  # of an excerpt, at most
FACELESS = "15"  # MoChaBench's picture shows hair and the tip of a nose


def rows():
    data = shared_folder() / "data"
    fetch_weights("entity", LITE["models"])
    yield _people(data)
    yield _things(data)


def _people(data):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        people, scores, flagged = dict(_identities(data, folder)), [], 0
        with serving(VenvRuntime(), "entity", [data, folder]) as ask:
            for owner, clip in ((name, c) for name, (_, clips) in people.items() for c in clips):
                sample = {"video_path": clip, "prompt": PROMPT}
                answers = {
                    name: ask("entity_fidelity", LITE, reference_image_paths=[picture], **sample)
                    for name, (picture, _) in people.items()
                }
                scores.append((owner, {name: answer.score for name, answer in answers.items()}))
                if flags := answers[owner].details.get("flags"):
                    flagged += 1
                    print(clip, *flags)
    leads = np.array([by[own] - by[name] for own, by in scores for name in by if name != own])
    print(f"the right face leads by a point in {(leads >= 1).sum()} of {len(leads)} pairs")
    print(f"{flagged} of {len(scores)} clips are flagged against their own reference")
    labels = (
        f"Who is shown: {len(people)} people in {len(scores)} real and generated clips. "
        "Most references are frames of the same footage, and most were seen in setting the scale"
    )
    return Row("entity_fidelity", f"[YuNet + dlib]{PAGE}", labels, _figure(scores))


def _identities(data, folder):
    """Each person's name, with their reference and their clips."""

    def frame(clip, share):
        return Path(write_picture(folder / f"{clip.stem}.png", frame_of(clip, share)))

    def excerpt(clip):
        with av.open(clip) as container:
            frames = [
                f.to_ndarray(format="rgb24") for f in islice(container.decode(video=0), FRAMES)
            ]
        step = -(-max(frames[0].shape) // LONG_SIDE)
        small = (np.ascontiguousarray(picture[::step, ::step]) for picture in frames)
        path = folder / f"{clip.parent.name}-{clip.stem}.mp4"
        return Path(write_clip(path, small, options={"crf": "18", "preset": "veryfast"}))

    yield "lawn", (data / "s2v/lawn_refs/0_woman.png", [data / "s2v/lawn_source.mp4"])
    for picture in sorted(data.glob("references/*/*.png")):
        yield picture.parent.name, (picture, sorted(picture.parent.glob("*.mp4")))
    for clip in sorted(data.glob("mocha/Hallo3/*.mp4")):
        if clip.stem != FACELESS:
            yield clip.stem, (frame(data / "mocha/MoCha" / clip.name, 0), [clip])
    for clip in sorted(data.glob("lips/rated/real/*.mp4")):
        made = [clip.parents[1] / generator / clip.name for generator in ("adnerf", "wav2lip")]
        yield clip.stem, (frame(clip, 0.9), [excerpt(one) for one in made])
    for clip in sorted([*data.glob("talking/*.mp4"), *data.glob("lips/grid/*.mpg")]):
        short = excerpt(clip)
        yield clip.stem, (frame(clip if clip.suffix == ".mp4" else short, 0.9), [short])


def _things(data):
    script, folder = ROOT / "benchmarks/inside/entity_subjects.py", data / "subjects"
    models = json.dumps(NO_FACES)
    scores = run_script(VenvRuntime(), "entity", script, folder, models, folders=[data])
    labels = (
        f"What is shown: {len(scores)} DreamBooth photographs of {len(scores[0][1])} pets and "
        "things, eight of which set the scale"
    )
    return Row("entity_fidelity", f"[DETR + DINOv2-small]{PAGE}", labels, _figure(scores))


def _figure(scores):
    """From each clip's owner, and its score against every reference."""
    groups = {owner: ([], []) for owner, _ in scores}
    for owner, by_reference in scores:
        for name, score in by_reference.items():
            groups[owner][name != owner].append(score)

    def pooled(drawn):
        return auc(*(np.concatenate(side) for side in zip(*drawn, strict=True)))

    return f"AUC {with_interval(pooled, list(groups.values()))}"
