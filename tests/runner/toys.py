"""A folder with a manifest of toy clips, and a profile whose back end is toy_tool.py."""

import os
import sys
from pathlib import Path

import yaml

from tests import commands

TOOL = Path(__file__).with_name("toy_tool.py")
AS_COMMAND = {"command": [sys.executable, "-S", str(TOOL)]}


class Toy:
    def __init__(self, folder, program=AS_COMMAND, runtime="venv"):
        self.folder, self.program, self.runtime = folder, program, runtime
        self.manifest, self.output = folder / "toy.csv", folder / "run"
        self.cache = folder / "cache"
        if not (folder / "toy.yaml").exists():
            self.profile()

    def profile(self, steps=(), **backend):
        own = {"summary": "Toy", "fields": ["video_path"], "steps": list(steps)}
        names = ("toy", "toy_two", "checklist", "paste_artifact", "entity_fidelity")
        backends = {name: self.program | {"label": "Toy"} | backend for name in names}
        content = {"metrics": {"toy": own, "toy_two": own}, "backends": backends}
        (self.folder / "toy.yaml").write_text(yaml.safe_dump(content))

    def clip(self, sample_id, model):
        return self.folder / "clips" / model / f"{sample_id}.mp4"

    def clips(self, columns=None, **models):
        """Each model has a list of clips' texts, for the ids p0, p1...; None is a missing clip."""
        rows = []
        for model, texts in models.items():
            for number, text in enumerate(texts):
                clip = self.clip(f"p{number}", model)
                clip.parent.mkdir(parents=True, exist_ok=True)
                if text is not None:
                    clip.write_text(text)
                row = {"sample_id": f"p{number}", "model_name": model, "video_path": clip}
                rows.append(row | {"prompt": f"Prompt {number}."} | (columns or {}))
        commands.write_manifest(self.manifest, rows)

    def nvidia_smi(self, script):
        """The variables under which this shell script stands in for that program."""
        program = self.folder / "nvidia-smi"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        return {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def arguments(self, *extra):
        return [
            *("evaluate", "--input", self.manifest, "--output", self.output, "--metrics", "toy"),
            *("--profile", self.folder / "toy.yaml", "--result-cache", self.cache),
            *("--runtime", self.runtime, *extra),
        ]

    def run(self, *extra, status=0, env=None):
        return commands.run(*self.arguments(*extra), status=status, env=env)

    def start(self, *extra, **options):
        return commands.start(*self.arguments(*extra), **options)

    @property
    def work(self):
        return commands.config(self.output)["work"]

    def outcomes(self, metric="toy"):
        """Each row's score or else its code, in the manifest's order."""
        return [r["score"] or r["code"] for r in commands.records(self.output, metric)]

    def cached_results(self):
        return [p for p in self.cache.glob("tasks/*/*/*") if not p.name.startswith(".")]
