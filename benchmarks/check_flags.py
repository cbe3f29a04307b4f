"""How often untouched clips are flagged: python -m benchmarks.check_flags [FOLDER ...].

The folders are those of data/; the default is all of it. A flag counts as false unless it is in
TRUE_FLAGS, which a model labelled by looking at the frames.
"""

import argparse

from benchmarks.shares import share
from benchmarks.untouched import scored

GOOD = 4.5
TRUE_FLAGS = {
    "references/r2av-2/wan26.mp4": {"watermark"},
    "references/r2av-3/wan26.mp4": {"subtitles", "watermark"},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[""])
    parser.add_argument("--metrics", default="visual_quality", help="any that need no reference")
    arguments = parser.parse_args()
    rows = scored(arguments.metrics, arguments.folders)
    rows["false_flags"] = [
        sorted(set(row.flags) - TRUE_FLAGS.get(row.clip, set())) for row in rows.itertuples()
    ]
    rows["is_false"] = rows.false_flags.map(bool)
    for row in rows[rows.is_false | (rows.score < GOOD)].itertuples():
        print(f"{row.clip}: {row.metric} {row.score:.2f} {row.false_flags} {row.reason}")
    for metric, own in rows.groupby("metric"):
        print(f"{metric}: {share(own.score >= GOOD)} score {GOOD} or more")
    print(f"{share(rows.groupby('clip').is_false.any())} carry a false flag")


if __name__ == "__main__":
    main()
