"""What `score` prints: each clip's scores and reasons, for a person or as JSON."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.leaderboard.markup import figure, one_line, source
from multiref_compass.runs.grid import INDICATIVE
from multiref_compass.runs.record import Record
from multiref_compass.runs.remarks import FLAGS

_COLUMNS = 100
_IN_JSON = {"status", "score", "raw_score", "code", "reason", "details", "backend", "judge"}


@dataclass(frozen=True)
class ClipScores:
    clips: Sequence[str]  # as the user named them
    infos: Mapping[str, MetricInfo]  # of the metrics
    records: Mapping[str, Sequence[Record]]  # by metric, one for each clip
    caveat: str  # the profile's

    @property
    def has_errors(self) -> bool:
        return any(row.status == "error" for rows in self.records.values() for row in rows)

    @property
    def scored(self) -> dict[str, MetricInfo]:
        return {
            name: info
            for name, info in self.infos.items()
            if any(row.status == "scored" for row in self.records[name])
        }

    @property
    def caveats(self) -> list[str]:
        said = [self.caveat] * bool(self.caveat)
        if indicative := [name for name, info in self.scored.items() if info.indicative]:
            said.append(f"{', '.join(indicative)}: {INDICATIVE}")
        said += [f"{name}: {info.caveat}" for name, info in self.scored.items() if info.caveat]
        return said


def clips_text(scores: ClipScores) -> str:
    width = max(map(len, scores.infos))
    blocks = []
    for place, clip in enumerate(scores.clips):
        lines = [one_line(clip)]
        for name, info in scores.infos.items():
            row = scores.records[name][place]
            mark = " ~" if info.indicative else ""
            shown = row.status if row.score is None else figure(row.score, 2) + mark
            start = f"  {name:<{width}}  {shown:<7}  "
            words = textwrap.wrap(one_line(_why(row)), max(40, _COLUMNS - len(start)))
            lines.append((start + f"\n{' ' * len(start)}".join(words)).rstrip())
        blocks.append("\n".join(lines))
    sources = "; ".join(f"{name}: {source(info)}" for name, info in scores.scored.items())
    notes = [f"Scores are 1-5, and higher is better. {sources}."] * bool(sources) + scores.caveats
    wrapped = (textwrap.fill(one_line(note), _COLUMNS, subsequent_indent="  ") for note in notes)
    return "\n\n".join(filter(None, [*blocks, "\n".join(wrapped)]))


def clips_json(scores: ClipScores) -> str:
    clips = [
        {
            "video_path": clip,
            "metrics": {
                name: scores.records[name][place].model_dump(mode="json", include=_IN_JSON)
                | {"indicative": info.indicative}
                for name, info in scores.infos.items()
            },
        }
        for place, clip in enumerate(scores.clips)
    ]
    return json.dumps({"clips": clips, "caveats": scores.caveats}, indent=2)


def _why(row: Record) -> str:
    flags = row.details.get(FLAGS)  # a user's tool may put anything there
    parts = [
        "" if row.raw_score is None else f"raw {row.raw_score:.4g}",
        f"flagged {', '.join(map(str, flags))}" if flags and isinstance(flags, list) else "",
        f"{row.code}: {row.reason}" if row.code else row.reason,
    ]
    return "; ".join(filter(None, parts))
