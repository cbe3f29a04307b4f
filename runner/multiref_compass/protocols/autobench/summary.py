"""The win rate, and what qualifies it: interval, coverage, position bias and answer length."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from metric_tools.protocols.autobench.rule import POINTS, Outcome
from multiref_compass.leaderboard.markup import one_line
from multiref_compass.protocols.autobench.scoring import Match, Scoresheet
from multiref_compass.stats.intervals import mean_interval

# The answer's length over the reference's: above the first number, and at most the second.
LENGTHS = {
    "no longer than the reference": (-inf, 1),
    "  up to half its length": (-inf, 0.5),
    "  over half": (0.5, 1),
    "longer than the reference": (1, inf),
    "  up to twice its length": (1, 2),
    "  over twice": (2, inf),
}


def summary(sheet: Scoresheet) -> str:
    matches, worth = list(sheet.matches.values()), POINTS[sheet.mode]
    counts = Counter(match.outcome for match in matches)
    points = [worth[match.outcome] for match in matches]
    lines = [
        f"Mode: {sheet.mode}",
        f"Judge: {one_line(sheet.judge) or 'not recorded'}",
        f"Total samples: {len(matches)}",
        f"Coverage: {len(matches)} of {sheet.questions} questions "
        f"({len(matches) / sheet.questions:.2%})",
        f"Verdicts: {counts['win']} wins, {counts['tie']} ties, {counts['loss']} losses",
        f"Points: {sum(points):g}",
        f"Win rate: {_rate(points) if points else 'none, since no verdict counts'}",
    ]
    if 0 < (missing := sheet.questions - len(matches)) < sheet.questions:
        low, high = (total / sheet.questions for total in (sum(points), sum(points) + missing))
        lines.append(f"Over all questions, it would lie between {low:.2%} and {high:.2%}.")
    if sheet.unknown_mode:
        lines.append(f"The mode of {sheet.unknown_mode} files cannot be checked: no reference.")
    if sheet.caveat:
        lines.append(one_line(sheet.caveat))
    return "\n".join([*lines, *_positions(matches, worth), *_lengths(matches, worth)])


def _positions(matches: Sequence[Match], worth: dict[Outcome, float]) -> Iterator[str]:
    pairs = [(match.outcome, match.swapped) for match in matches if match.swapped]
    if not pairs:
        return
    as_b, as_a = np.array([[worth[b], worth[a]] for b, a in pairs], float).T
    bias = mean_interval(as_a - as_b, -1, 1)
    yield f"\nIn both orders ({len(pairs)} questions):"
    yield f"  Win rate as answer A: {_rate(as_a.tolist())}"
    yield f"  Mean of both orders: {_rate(((as_a + as_b) / 2).tolist())}"
    yield f"  Same verdict in both: {sum(b == a for b, a in pairs)} of {len(pairs)}"
    yield (
        f"  Position bias, as A minus as B: {100 * (as_a - as_b).mean():+.2f} points "
        f"(95% interval {100 * bias.low:+.2f} to {100 * bias.high:+.2f})"
    )


def _lengths(matches: Sequence[Match], worth: dict[Outcome, float]) -> Iterator[str]:
    measured = [(m.length_ratio, m.outcome) for m in matches if m.length_ratio is not None]
    if measured:
        yield "\nBy the answer's length, in characters:"
    for name, (above, most) in LENGTHS.items():
        if outcomes := [outcome for ratio, outcome in measured if above < ratio <= most]:
            wins = f"wins {outcomes.count('win')} of {len(outcomes)}"
            yield f"  {name:<30}{wins:<17}{_rate([worth[outcome] for outcome in outcomes])}"


def _rate(points: list[float]) -> str:
    interval = mean_interval(np.array(points, float), 0, 1)
    mean = sum(points) / len(points)
    return f"{mean:.2%} (95% interval {interval.low:.2%} to {interval.high:.2%})"
