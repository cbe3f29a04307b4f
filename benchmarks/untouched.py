"""The real clips of data/, each with its prompt where that is known, and their scores in `lite`."""

import json
import tempfile

import pandas as pd

from benchmarks.material import shared_folder
from multiref_compass import Scorer

NO_PROMPT = "A scene."


def scored(metrics, folders=("",)):
    """A row for each metric and clip under those folders. `clip` is its path in data/."""
    data = shared_folder() / "data"
    prompts = _prompts(data)
    paths = [path for folder in folders for path in sorted((data / folder).rglob("*.mp4"))]
    names = [path.relative_to(data).as_posix() for path in paths]
    rows = [{"prompt": prompts.get(n, NO_PROMPT), "video_path": str(data / n)} for n in names]
    with (
        tempfile.TemporaryDirectory() as cache,
        Scorer(metrics=metrics, profile="lite", result_cache=cache) as scorer,
    ):
        table, metrics = scorer.score(rows), scorer.metrics
    if (table.filter(like=".status") == "error").any(axis=None):
        raise RuntimeError(f"some clips could not be scored:\n{table.filter(like='.reason')}")
    return pd.concat(
        pd.DataFrame(
            {
                "clip": names,
                "metric": metric,
                "score": table[metric],
                "reason": table[f"{metric}.reason"],
                "flags": [json.loads(text).get("flags", []) for text in table[f"{metric}.details"]],
            }
        )
        for metric in metrics
    ).reset_index(drop=True)


def _prompts(data):
    def read(path):
        return json.loads((data / path).read_text(encoding="utf-8"))

    mocha = pd.read_csv(data / "mocha/clips.csv")
    entries, recorded = (
        pd.read_json(data / f"vgif/{name}.jsonl", lines=True) for name in ("entries", "recorded")
    )
    vgif = recorded.merge(entries, on="sample_id")
    prompts = dict(zip("mocha/" + mocha.video_path, mocha.prompt, strict=True))
    prompts |= dict(zip("vgif/" + vgif.video, vgif.prompt, strict=True))
    for case, prompt in read("references/prompts.json").items():
        clips = (data / "references" / case).glob("*.mp4")
        prompts |= {f"references/{case}/{clip.name}": prompt for clip in clips}
    for folder in ("s2v", "t2av"):
        for name, entry in read(f"{folder}/prompts.json").items():
            prompts[f"{folder}/{name}"] = entry.get("prompt", NO_PROMPT)
    return prompts
