"""A history as a tidy CSV, and as the sentences that the terminal and the page share."""

import textwrap
from collections.abc import Iterator, Sequence

from multiref_compass.errors import counted
from multiref_compass.history.curves import Curve, History, Point, Standing
from multiref_compass.leaderboard.markup import figure, one_line, source, stored
from multiref_compass.runs.grid import INDICATIVE
from multiref_compass.stats.hacking import Alarm

HEADER = (
    *("metric", "checkpoint", "order", "score", "ci_low", "ci_high"),
    *("standing", "difference", "p_value", "drop", "scored_mean", "raw_mean"),
    *("prompts", "scored", "withheld", "unknown"),
    *("run", "model_name", "backend", "judge", "caveat", "trained_on", "hacking"),
)
_COLUMNS = 100
_NAMES_SHOWN = 5


def history_text(history: History) -> str:
    blocks = [[extent(history)], hacking(history)]
    for name, curve in history.curves.items():
        lines = [f"  {one_line(sentence)}" for sentence in findings(history, curve)]
        blocks.append([f"{name} ({one_line(source(curve.info))})", *lines])
    blocks.append([*history.caveats, *(r for c in history.curves.values() for r in c.remarks)])
    return "\n\n".join("\n".join(map(_wrapped, lines)) for lines in blocks if lines)


def extent(history: History) -> str:
    names = [checkpoint.name for checkpoint in history.checkpoints]
    shown = names if len(names) <= _NAMES_SHOWN else [*names[:3], "...", *names[-2:]]
    return f"{counted(len(names), 'checkpoint')}, in this order: {', '.join(shown)}."


def hacking(history: History) -> list[str]:
    """The verdict on reward hacking, then its grounds. Empty if no reward was named."""
    if not history.trained_on:
        return []
    if history.alarms:
        first = history.checkpoints[history.alarms[0].start].name
        return [f"Reward hacking from {first}.", *(_grounds(history, a) for a in history.alarms)]
    rewards = " or ".join(history.trained_on)
    watched = {n: c for n, c in history.curves.items() if c.best and [n] != history.trained_on}
    if fallen := [name for name, curve in watched.items() if curve.drop]:
        why = f"there is a drop in {', '.join(fallen)}, but no rise in {rewards} is shown with it"
    elif any(curve.prompts >= history.fewest_prompts for curve in watched.values()):
        why = "no other metric has a lasting drop"
    else:
        needs = f"two checkpoints and {history.fewest_prompts} prompts"
        return [f"Reward hacking cannot be looked for: that takes another metric with {needs}."]
    return [f"No reward hacking is shown: {why}."]


def _grounds(history: History, alarm: Alarm) -> str:
    names = [checkpoint.name for checkpoint in history.checkpoints]
    last = [point for point in history.curves[alarm.metric].points if point.in_drop][-1]
    return (
        f"{alarm.metric} falls from {names[alarm.start]} on, and ends {_below(last)} its best, "
        f"while {alarm.reward} rises by {shown(history.curves[alarm.reward], alarm.rise)} from "
        f"{names[alarm.before]} to {names[alarm.peak]}."
    )


def shown(curve: Curve, value: float | None) -> str:
    """A trainer's reward may be of any size."""
    return f"{value:z.4g}" if curve.is_column and value is not None else figure(value, 2)


def findings(history: History, curve: Curve) -> list[str]:
    if not curve.prompts:
        return ["No checkpoint has a score."]
    points, said = curve.points, list(_marks(history, curve))
    gaps = {
        "Withheld rows count as 1 at": [p for p in points if p.withheld and p.score is not None],
        "Rows with an error or no answer are left out at": [
            p for p in points if p.unknown and p.score is not None
        ],
        "Not scored, or with too much unknown, at": [p for p in points if p.score is None],
    }
    return said + [f"{what} {_named(where)}." for what, where in gaps.items() if where]


def _marks(history: History, curve: Curve) -> Iterator[str]:
    best, drop = curve.best, curve.drop
    if curve.is_column:
        known = [point for point in curve.points if point.score is not None]
        ends = (f"{shown(curve, p.score)} at {p.checkpoint.name}" for p in (known[0], known[-1]))
        yield f"From {' to '.join(ends)}."
        return
    if best is None:
        yield INDICATIVE if curve.info.indicative else "Too few checkpoints to compare."
        return
    prompts = counted(curve.prompts, "prompt")
    yield f"Best: {best.checkpoint.name}, with {figure(best.score, 2)} on {prompts}."
    if tied := [point for point in curve.points if point.standing == Standing.TIED]:
        yield f"Cannot be told from it: {_named(tied)}."
    later = curve.points[curve.points.index(best) :]
    if dips := [point for point in later if point.standing == Standing.WORSE and not point.in_drop]:
        yield f"Later, and worse than it: {_named(dips)}."
    if drop:
        last = [point for point in later if point.in_drop][-1]
        ending = f", and {last.checkpoint.name} is {_below(last)}" * (last is not drop)
        yield f"A drop began at {drop.checkpoint.name}: {_below(drop)} the best{ending}."
    elif curve.prompts < history.fewest_prompts:
        yield f"Too few prompts to show a drop: that takes {history.fewest_prompts} or more."
    else:
        yield "No lasting drop is shown."


def _below(point: Point) -> str:
    return f"{figure(-(point.difference or 0), 2)} below"


def _named(points: Sequence[Point]) -> str:
    names = [point.checkpoint.name for point in points]
    if len(names) > _NAMES_SHOWN:
        return f"{len(names)} checkpoints, the first {names[0]} and the last {names[-1]}"
    return ", ".join(names)


def _wrapped(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip(" "))]
    return textwrap.fill(
        indent + one_line(line), _COLUMNS, subsequent_indent=f"{indent}  ", break_on_hyphens=False
    )


def csv_rows(history: History, name: str) -> Iterator[list[object]]:
    curve = history.curves[name]
    info, start, alarm = curve.info, curve.drop, history.alarm_from(name)
    caveat = " ".join(filter(None, [*history.caveats, INDICATIVE * info.indicative, info.caveat]))
    for place, point in enumerate(curve.points):
        checkpoint, band = point.checkpoint, point.interval
        drop = "began" if point is start else "continues" * point.in_drop
        hacked = "began" if place == alarm else "continues" * (alarm is not None and place > alarm)
        yield [
            *(name, checkpoint.name, place + 1, stored(point.score)),
            *map(stored, (band.low, band.high) if band else (None, None)),
            *(point.standing, stored(point.difference), stored(point.p_value), drop),
            *(stored(point.scored_mean), stored(point.raw_mean)),
            *(curve.prompts, point.scored, point.withheld, point.unknown),
            "; ".join(str(part.scores.source.path) for part in checkpoint.parts),
            *(checkpoint.parts[0].model, info.backend, info.judge, caveat),
            *("yes" * (name in history.trained_on), hacked),
        ]
