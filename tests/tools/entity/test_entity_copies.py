"""Pasted copies of a reference are found in encoded clips, and a subject that moves is none."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from tests.clips import write_clip, write_picture
from tests.tools.entity import pasting
from tests.tools.entity.rows import frame_of
from tests.workers import ROOT, run_script

MEDIA = ROOT / "examples/media"
COPIES = [
    *("held", "blurred", "zoomed and panned", "inset of 160, mirrored", "inset of 48"),
    *("blurred and heavily compressed", "inset on a clip that starts from it"),
    *("stretched", "brightened by turns", "plain thing, zoomed", "late, for half of the clip"),
]
MOVING = ["her own clip", "opens on it", "only lips move", "a dark shape is no shirt"]


def with_inset_of_its_start(data, folder):
    frames = [frame_of(data / "s2v/singleface_3.mp4", share).copy() for share in (0, 0.5, 0.9)]
    start = write_picture(folder / "start.png", frames[0])
    for frame in frames:
        frame[-92:, -160:] = Image.open(start).resize((160, 92))
    return write_clip(folder / "start.mp4", frames, options={"crf": "23"}), start


@pytest.fixture(scope="module")
def copied(venv, data, tmp_path_factory):
    folder, lawn = tmp_path_factory.mktemp("copies"), data / "s2v/lawn_source.mp4"
    woman, top = (data / "s2v/lawn_refs" / name for name in ("0_woman.png", "1_blue_top.png"))
    picture = Image.open(woman).convert("RGB")
    behind = [frame_of(data / "s2v/singleface_3.mp4", share) for share in (0, 0.9)]
    opening = np.asarray(ImageOps.pad(picture, (832, 480)))
    lit = [ImageEnhance.Brightness(picture).enhance(gain) for gain in (0.7, 1)]
    clips = pasting.pastes(behind, picture) | {
        "stretched": [np.asarray(picture.resize(pasting.SIZE))] * 2,
        "brightened by turns": [pasting.slide(one, 1)[0] for one in lit],
        "plain thing, zoomed": pasting.zoom(Image.open(top).convert("RGB"), 2),
        "late, for half of the clip": [behind[0], opening],
        "opens on it": [opening, behind[0]],
    }
    trials = {
        name: [
            write_clip(folder / f"{n}.mp4", frames, options={"crf": "30", "preset": "veryfast"}),
            str(top if "thing" in name else woman),
            2,
        ]
        for n, (name, frames) in enumerate(clips.items())
    } | {
        "blurred and heavily compressed": [
            str(MEDIA / "degraded/demo_board1_001.mp4"),
            str(MEDIA / "references/astronaut.jpg"),
            4,
        ],
        "inset on a clip that starts from it": [*with_inset_of_its_start(data, folder), 3],
        "her own clip": [str(lawn), str(woman), 2],
        "only lips move": [str(data / "mocha/SadTalker/13.mp4"), "", 4],
        "a dark shape is no shirt": [str(data / "mocha/Aniportrait/11.mp4"), str(top), 3],
    }
    (plan := folder / "plan.json").write_text(json.dumps(list(trials.values())))
    script = Path(__file__).parent / "inside/copies.py"
    found = run_script(venv, "entity", script, plan, folders=[data, folder, MEDIA])
    return dict(zip(trials, found, strict=True))


@pytest.mark.parametrize("clip", [*COPIES, *MOVING])
def test_only_an_unmoving_copy_is_reported(copied, clip):
    assert copied[clip] == (clip in COPIES)
