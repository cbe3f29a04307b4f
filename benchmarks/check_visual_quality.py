"""How well `visual_quality` agrees with people's ratings of the generated clips in data/mocha.

Arguments go to `evaluate`, after `--profile lite`; `--profile reference` measures DOVER++.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.material import shared_folder

METRIC = "visual_quality"


def command(*arguments):
    subprocess.run([sys.executable, "-m", "multiref_compass", *map(str, arguments)], check=True)


def main():
    data = shared_folder() / "data/mocha"
    ratings = pd.read_csv(data / "ratings.csv", dtype={"sample_id": str})
    ratings = ratings[ratings.aspect == METRIC].rename(columns={"people": "rating"})
    with tempfile.TemporaryDirectory() as folder:
        run, labels = Path(folder, "run"), Path(folder, "labels.csv")
        ratings.to_csv(labels, index=False)
        files = ["--input", data / "clips.csv", "--output", run]
        command("evaluate", *files, "--metrics", METRIC, "--profile", "lite", *sys.argv[1:])
        command("agreement", run, "--labels", labels)
        scores = pd.read_csv(run / f"metrics/{METRIC}/per_sample.csv", dtype={"sample_id": str})
    # Generators that are far apart are easy to order, so look within each of them too.
    for name, clips in ratings.merge(scores, on=["sample_id", "model_name"]).groupby("model_name"):
        rho = clips.rating.corr(clips.score, "spearman") if clips.rating.nunique() > 1 else None
        within = "all rated alike" if rho is None else f"Spearman {rho:+.2f}"
        print(f"{name}: people {clips.rating.mean():.2f}, score {clips.score.mean():.2f}; {within}")


if __name__ == "__main__":
    main()
