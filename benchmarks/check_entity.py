"""The evidence for entity fidelity. Its parts: subjects, siglip, faces, copies and lawn."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from benchmarks.material import shared_folder
from metric_tools.media import Video, read_image
from multiref_compass.runtimes.venv import VenvRuntime
from multiref_compass.stats.intervals import mean_interval
from tests.clips import write_clip
from tests.tools.entity import pasting
from tests.tools.entity.rows import LITE, write_roles
from tests.workers import ROOT, fetch_weights, run_script, serving

INSIDE = Path(__file__).parent / "inside"
LAWN, STRANGER = "s2v/lawn_source.mp4", "s2v/singleface_3.mp4"
SIGLIP = {"embedder": "google/siglip-base-patch16-224"}
HARD_CASES = ("dog", "backpack", "plushie")  # subjects of one kind, by a word of their names
THRESHOLDS, FACE_FRAMES = (0.6, 0.7, 0.75, 0.8, 0.85, 0.9), 3
# Faces in the foreground, model-labelled from four frames of each clip; any other clip has one.
FACES = {LAWN: 2, "mocha/Aniportrait/15.mp4": 0}
STILL_CAMERAS = ("mocha/SadTalker/*.mp4", "mocha/Aniportrait/*.mp4", "s2v/*.mp4")
PASTE_FRAMES, PASTE_CRF = 3, "30"


def subjects(data, _, models=LITE["models"]):
    """How often a reference prefers another photograph of its own subject to one of another."""
    fetch_weights("entity", models)
    found = _inside("entity_subjects.py", data / "subjects", json.dumps(models), folders=[data])
    scores = np.array(found)
    owners = np.array([path.parent.name for path in sorted(data.glob("subjects/*/*.jpg"))])
    kinds = np.array([_kind(name) for name in owners])
    for rivals, groups in (("all others", np.zeros(len(owners))), ("their own kind", kinds)):
        aucs = [_auc(scores, owners == name, groups) for name in np.unique(owners)]
        aucs = np.array([auc for auc in aucs if auc is not None])
        interval = mean_interval(aucs, 0, 1)
        print(
            f"{len(aucs)} subjects against {rivals}: "
            f"AUC {aucs.mean():.2f} ({interval.low:.2f}-{interval.high:.2f})"
        )
    print(f"nothing detected in {(scores.max(axis=0) == 0).sum()} of {len(owners)} photographs")


def siglip(data, folder):
    """The same with the embedder of `reference`, behind the detector of `lite`."""
    subjects(data, folder, LITE["models"] | SIGLIP)


def _kind(name):
    return next((word for word in reversed(HARD_CASES) if word in name), name)


def _auc(scores, is_own, groups):
    is_rival = ~is_own & (groups == groups[is_own][0])
    wins = [
        (np.sign(scores[reference, other] - scores[reference, is_rival]) + 1) / 2
        for reference in np.flatnonzero(is_own)
        for other in np.flatnonzero(is_own)
        if other != reference
    ]
    return np.mean(wins) if is_rival.any() else None


def faces(data, _):
    """Missed faces in the clips' frames, and false ones in pictures of pets, things and grass."""
    clips = {name: FACES.get(name, 1) for name in _names(data, "mocha/*/*.mp4", "s2v/*.mp4")}
    faceless = _names(data, "subjects/*/*.jpg", "s2v/lawn_refs/[12]_*.png")
    plan = {"thresholds": THRESHOLDS, "frames": FACE_FRAMES, "files": [*clips, *faceless]}
    found = _inside("entity_faces.py", data, json.dumps(plan), folders=[data])
    for n, threshold in enumerate(THRESHOLDS):
        missed = sum(max(0, wanted - got[n]) for c, wanted in clips.items() for got in found[c])
        false = sum(found[name][0][n] > 0 for name in faceless)
        print(
            f"{threshold}: missed {missed} of {FACE_FRAMES * sum(clips.values())} faces; "
            f"a false face in {false} of {len(faceless)} pictures"
        )


def copies(data, folder):
    """Pasted copies that are reported, and clips that merely start from their reference."""
    behind, trials = _frames(data / STRANGER, PASTE_FRAMES), []
    for path in [
        *sorted(data.glob("subjects/*/00.jpg"))[1::2],
        *sorted(data.glob("s2v/lawn_refs/*")),
    ]:
        for kind, frames in pasting.pastes(behind, Image.fromarray(read_image(str(path)))).items():
            clip = _encoded(folder / f"{len(trials)}.mp4", frames, PASTE_CRF)
            trials.append((kind, str(clip), str(path), PASTE_FRAMES))
    for name in _names(data, *STILL_CAMERAS):
        trials.append((f"own first frame, {Path(name).parent}", str(data / name), "", 8))
    (plan := folder / "plan.json").write_text(json.dumps([trial[1:] for trial in trials]))
    script = ROOT / "tests/tools/entity/inside/copies.py"
    found = run_script(VenvRuntime(), "entity", script, plan, folders=[data, folder])
    for kind, count in Counter(trial[0] for trial in trials).items():
        copied = [hit for trial, hit in zip(trials, found, strict=True) if trial[0] == kind]
        print(f"{kind}: a copy in {sum(copied)} of {count}")


def lawn(data, folder):
    """The scores of one real clip, of a stranger's, and of altered copies."""
    woman = data / "s2v/lawn_refs/0_woman.png"
    picture = Image.fromarray(read_image(str(woman)))
    own, other, landscape = (_frames(data / c, 8) for c in (LAWN, STRANGER, "ugc/17734.mp4"))
    images = [Image.fromarray(frame) for frame in own]
    altered = {
        "re-encoded": own,
        "black bars": [ImageOps.pad(image, (1706, 720)) for image in images],
        "then another shot": own[:4]
        + [Image.fromarray(f).resize((1280, 720)) for f in landscape[:4]],
        "twice, side by side": [np.hstack([image.resize((640, 360))] * 2) for image in images],
        "with an inset": pasting.inset(own, picture, 160),
        "black for 5 of 8 frames": own[:3] + [0 * frame for frame in own[3:]],
        "blurred for 5 of 8": own[:3]
        + [i.filter(ImageFilter.GaussianBlur(20)) for i in images[3:]],
        "stranger with an inset": pasting.inset(other, picture, 160),
        "the reference, held": pasting.slide(picture, 8),
    }
    clips = {"her clip": data / LAWN, "stranger": data / STRANGER}
    clips |= {name: _encoded(folder / f"{name}.mp4", fs, "20") for name, fs in altered.items()}
    sample = {
        "reference_image_paths": [woman],
        "reference_json_path": write_roles(folder / "roles.json", "human"),
    }
    fetch_weights("entity", LITE["models"])
    with serving(VenvRuntime(), "entity", [data, folder]) as ask:
        for name, clip in clips.items():
            response = ask("entity_fidelity", LITE, video_path=clip, **sample)
            print(f"{name}: {response.score:.2f}", *response.details.get("flags", []), flush=True)


def _inside(script, *arguments, folders):
    return run_script(VenvRuntime(), "entity", INSIDE / script, *arguments, folders=folders)


def _names(data, *patterns):
    return [p.relative_to(data).as_posix() for each in patterns for p in sorted(data.glob(each))]


def _frames(clip, count):
    video = Video(str(clip))
    return list(video.frames(video.even_indices(count)))


def _encoded(path, frames, crf):
    options = {"crf": crf, "preset": "veryfast"}
    return Path(write_clip(path, map(np.asarray, frames), fps=2, options=options))


def main():
    parts = {part.__name__: part for part in (subjects, siglip, faces, copies, lawn)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](shared_folder() / "data", Path(folder).resolve())


if __name__ == "__main__":
    main()
