"""How often untouched clips are flagged: python -m benchmarks.check_flags [FOLDER ...].

The folders are those of data/; the default is all of it. A flag counts as false unless it is in
TRUE_FLAGS, which a model labelled by looking at the frames and spectrograms, or says that a clip
with no sound track has none.
"""

import argparse

from benchmarks.material import shared_folder
from benchmarks.shares import share
from benchmarks.untouched import scored
from metric_tools.media import has_track

GOOD = 4.5
METRICS = "visual_quality,clip_health,audio_quality"
TRUE_FLAGS = {
    "references/r2av-2/wan26.mp4": {"watermark"},
    "references/r2av-3/wan26.mp4": {"subtitles", "watermark"},
    "references/ra2v-1/hunyuan.mp4": {"short_sound"},  # 3.3 s under a picture of 5.2 s
    "references/ra2v-2/hunyuan.mp4": {"short_sound"},  # 3.9 s
}


def false_flags(clip, flags):
    is_mute = not has_track(str(shared_folder() / "data" / clip))
    return sorted(set(flags) - TRUE_FLAGS.get(clip, set()) - {"short_sound" * is_mute})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[""])
    parser.add_argument("--metrics", default=METRICS, help="any that need no reference")
    arguments = parser.parse_args()
    rows = scored(arguments.metrics, arguments.folders)
    rows["false_flags"] = [false_flags(row.clip, row.flags) for row in rows.itertuples()]
    rows["is_false"] = rows.false_flags.map(bool)
    for row in rows[rows.is_false | (rows.score < GOOD)].itertuples():
        print(f"{row.clip}: {row.metric} {row.score:.2f} {row.false_flags} {row.reason}")
    for metric, own in rows.dropna(subset="score").groupby("metric"):
        print(f"{metric}: {share(own.score >= GOOD)} score {GOOD} or more")
    print(f"{share(rows.groupby('clip').is_false.any())} carry a false flag")


if __name__ == "__main__":
    main()
