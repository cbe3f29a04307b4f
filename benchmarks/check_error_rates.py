"""Word and character error rate on read Mandarin, beside jiwer's on the same transcripts.

python -m benchmarks.check_error_rates FOLDER [FLAGS OF EVALUATE]
"""

import subprocess
import sys
from pathlib import Path

import jiwer

from benchmarks.material import shared_folder
from metric_tools.media import read_sound
from tests import commands
from tests.tools.audiobox.tracks import clip_with

METRICS = {"word_error_rate": jiwer.wer, "character_error_rate": jiwer.cer}


def evaluate(data, folder, flags):
    rows = []
    for entry in commands.table(data / "mandarin/transcripts.csv"):
        sound = read_sound(str(data / "mandarin" / entry["file"]), generated=False)
        clip = clip_with(sound, folder / f"{entry['file']}.mov")
        said = {"prompt": f'A voice says, "{entry["text"]}"', "video_path": clip}
        rows.append({"sample_id": entry["file"], "model_name": "reader"} | said)
    manifest = commands.write_manifest(folder / "clips.csv", rows)
    words = ["evaluate", "--input", manifest, "--output", folder / "run", "--profile", "lite"]
    subprocess.run([*commands.COMMAND, *words, "--metrics", ",".join(METRICS), *flags], check=True)
    return folder / "run"


def written_for(metric, text):
    """jiwer parts words at spaces, and counts a space as a character."""
    if metric == "character_error_rate":
        return text.replace(" ", "")
    return " ".join("".join(c if c.isascii() else f" {c} " for c in text).split())


def main(folder, *flags):
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    run, agree = evaluate(shared_folder() / "data", folder, flags), True
    for metric, rate in METRICS.items():
        records = commands.records(run, metric)
        wanted, heard = (
            [written_for(metric, record["details"][key]) for record in records]
            for key in ("reference", "hypothesis")
        )
        ours, theirs = [record["raw_score"] for record in records], map(rate, wanted, heard)
        equal = sum(abs(a - b) < 1e-9 for a, b in zip(ours, theirs, strict=True))
        [summary] = commands.table(run / "metrics" / metric / "model_summary.csv")
        pooled, expected = float(summary["mean_raw_score"]), rate(wanted, heard)
        print(
            f"{metric}: pooled {pooled:.6f}, jiwer {expected:.6f}; "
            f"mean of clips {sum(ours) / len(ours):.6f}; {equal} of {len(ours)} clips equal"
        )
        agree &= equal == len(ours) and abs(pooled - expected) < 1e-6
    sys.exit(not agree)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
