"""A folder with three tiny clips, and a profile whose metrics are those of tool.py."""

import sys
from pathlib import Path

import numpy as np
import yaml

from tests import commands
from tests.clips import tone, write_clip

TOOL = Path(__file__).with_name("tool.py")
HOSTILE = '../<img src=x onerror="alert(1)"></script>'
EXPECTED = {"falls": ["blur"], "never_rises": ["noise"], "holds": ["remux", "volume"]}


def edge(level):
    """Frames with one sharp edge that moves."""
    for place in range(100, 140, 8):
        frame = np.full((240, 240, 3), 40, np.uint8)
        frame[:, place:] = level
        yield frame


class SmallProbe:
    def __init__(self, folder):
        self.folder, self.output = folder, folder / "probe"
        self.rows = [
            {
                "sample_id": name,
                "model_name": "=model",
                "prompt": f"{name} walks.",
                "video_path": write_clip(folder / f"{n}.mp4", edge(200 + 10 * n), sound=sound),
            }
            for n, (name, sound) in enumerate([(HOSTILE, tone(0.2)), ("b", tone(0.2)), ("c", None)])
        ]
        self.profile()

    def profile(self, expected=None, **options):
        names = ("sharpness", "busyness", "planted")
        backend = {"command": [sys.executable, str(TOOL)], "label": "Mine", "options": options}
        content = {
            "metrics": {name: {"owes_length": True} for name in names},
            "backends": dict.fromkeys(names, backend),
            "probe": expected
            or {"sharpness": EXPECTED | {"never_rises": []}, "busyness": EXPECTED},
        }
        (self.folder / "mine.yaml").write_text(yaml.safe_dump(content))

    def arguments(self, *extra):
        manifest = commands.write_manifest(self.folder / "clips.csv", self.rows)
        return [
            *("probe", "--input", manifest, "--output", self.output, "--metrics", "sharpness"),
            *("--profile", self.folder / "mine.yaml", "--result-cache", self.folder / "cache"),
            *("--runtime", "venv", "--workers", 1, *extra),
        ]

    def run(self, *extra, status=0, env=None):
        return commands.run(*self.arguments(*extra), status=status, env=env).output

    def cells(self):
        rows = commands.table(self.output / "probe.csv")
        return {(r["metric"], f"{r['change']} {r['strength']}".strip()): r for r in rows}

    def copies(self):
        return {path.name: path.stat().st_mtime_ns for path in self.output.glob("copies/*")}
