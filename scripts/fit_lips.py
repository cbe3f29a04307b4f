"""Fits the map of the lips tool: python -m scripts.fit_lips FOLDER.

FOLDER holds the clips that metric_tools/lips/map.toml names. The fit is a ridge canonical
correlation of the largest face's lips with the sound. Another map is another method version.
"""

import sys
from pathlib import Path

import numpy as np

COMPONENTS = 8
LIP_RIDGE, SOUND_RIDGE = 0.1, 3  # of the mean variance
HEADER = """\
# Written by scripts/fit_lips.py. A row is one feature, and a column one component.
# Fitted on {count} generated clips from mocha-generation/ of github.com/congwei1230/MoChaBench
# (043908d), by Cong Wei and the MoCha authors, under Apache-2.0.
"""


def fit(clips):
    """From each clip's features of lips and of sound. A component weighs as much as it agrees."""
    lips, sound = (np.vstack([x / x.std() for x in side]) for side in zip(*clips, strict=True))
    spread = sound.std(axis=0)  # a few of Whisper's states are far larger than the rest
    to_lips = whitening(lips, LIP_RIDGE)
    to_sound = whitening(sound / spread, SOUND_RIDGE) / spread[:, None]
    left, strengths, right = np.linalg.svd(
        to_lips.T @ (lips.T @ sound / len(lips)) @ to_sound, full_matrices=False
    )
    to_lips, to_sound = to_lips @ left[:, :COMPONENTS], to_sound @ right[:COMPONENTS].T
    signs = np.sign(to_lips[0])  # the decomposition leaves them open
    weights = signs * np.sqrt(strengths[:COMPONENTS])
    return {
        "lips": to_lips * weights / (lips @ to_lips).std(axis=0),
        "sound": to_sound * weights / (sound @ to_sound).std(axis=0),
    }


def whitening(features, ridge):
    variances, axes = np.linalg.eigh(features.T @ features / len(features))
    return axes / np.sqrt(variances + ridge * variances.mean())


def as_toml(names, matrices):
    tables = {"clips": [f'"{name}"' for name in names]}
    tables |= {side: matrix.round(4).tolist() for side, matrix in matrices.items()}
    return HEADER.format(count=len(names)) + "".join(
        f"\n{key} = [\n" + "".join(f"  {row},\n" for row in rows) + "]\n"
        for key, rows in tables.items()
    )


def fit_inside(paths):
    """In the tool's environment."""
    import json

    from metric_tools.contract import Options
    from metric_tools.lips import tool
    from metric_tools.media import Video
    from metric_tools.serving.spec import tool_spec

    models, clips = tool.load(Options(models=tool_spec(tool.NAME).models)), []
    for video in map(Video, paths):
        mouth = max(tool.mouths(models, video), key=lambda mouth: mouth.shapes[:, 0].sum())
        clips.append(
            (mouth.features, models.encoder.features(tool.sound_during(video))[mouth.frames])
        )
    print(json.dumps(as_toml([Path(path).name for path in paths], fit(clips))))


def main(folder):
    from multiref_compass.runtimes.venv import VenvRuntime
    from tests.workers import ROOT, fetch_weights, run_script

    if not (paths := sorted(Path(folder).glob("*.mp4"))):
        sys.exit(f"{folder} holds no .mp4 file")
    fetch_weights("lips")
    text = run_script(VenvRuntime(), "lips", __file__, "--inside", *paths, folders=[folder])
    (ROOT / "metric_tools/lips/map.toml").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        fit_inside(sys.argv[2:])
    else:
        main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
