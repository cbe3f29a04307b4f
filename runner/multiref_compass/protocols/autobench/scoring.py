"""`autobench score`: which result files count, their win rate, and what qualifies it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

import numpy as np

from metric_tools.protocols.autobench.rule import POINTS, Mode, Outcome
from multiref_compass.errors import InputError
from multiref_compass.leaderboard.markup import one_line
from multiref_compass.protocols.autobench.benchmark import Question
from multiref_compass.protocols.autobench.results import Result, read_results, verdict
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


@dataclass(frozen=True)
class Match:
    """One question's verdict."""

    outcome: Outcome  # with the reference as answer A, as the protocol has it
    swapped: Outcome | None
    length_ratio: float | None  # the answer's characters over the reference's


@dataclass(frozen=True)
class Scoresheet:
    mode: Mode
    questions: int
    matches: dict[str, Match]  # by qid
    errors: dict[str, str]  # file -> why it does not count
    judge: str  # empty where the files do not say
    caveat: str
    unknown_mode: int  # files that hold neither their mode nor their reference


def score_results(source: Path, questions: Mapping[str, Question], mode: Mode) -> Scoresheet:
    errors: dict[str, str] = {}
    files: dict[str, list[tuple[str, Result]]] = defaultdict(list)
    for name, result in read_results(source):
        if isinstance(result, str):
            errors[name] = result
        elif result.qid not in questions:
            errors[name] = f"the qid {result.qid!r} is not in the question file"
        else:
            files[result.qid].append((name, result))
    if not files:
        example = "".join(f" ({name}: {cause})" for name, cause in list(errors.items())[:1])
        raise InputError(f"{source} holds no result for these questions{example}")
    results = [result for found in files.values() for _, result in found]
    _check_mode(source, results, questions, mode)
    judge, caveat = _only_judge(source, results)

    matches = {}
    for qid, found in files.items():
        for name, result in found:
            try:
                if len(found) > 1:
                    raise ValueError(f"{qid} has {len(found)} files; keep one")
                matches[qid] = _match(result, questions[qid].reference(mode))
            except ValueError as error:
                errors[name] = str(error)
    unknown_mode = sum(result.mode is None and result.reference is None for result in results)
    return Scoresheet(mode, len(questions), matches, errors, judge, caveat, unknown_mode)


def _match(result: Result, reference: str) -> Match:
    if result.reference is not None and not _same(result.reference, reference):
        raise ValueError("its reference is not the question file's")
    swapped = result.swapped_reply
    return Match(
        outcome=verdict(result.reply),
        swapped=None if swapped is None else verdict(swapped, swapped=True),
        length_ratio=None if result.response is None else len(result.response) / len(reference),
    )


def _check_mode(
    source: Path, results: list[Result], questions: Mapping[str, Question], mode: Mode
) -> None:
    """The original stores no mode, but the reference that it stores gives it away."""
    (other,) = POINTS.keys() - {mode}

    def is_other(result: Result) -> bool:
        shown = [m for m in POINTS if _same(result.reference, questions[result.qid].reference(m))]
        return result.mode == other or shown == [other]

    if wrong := sum(map(is_other, results)):
        cure = f"give --mode {other}" if wrong == len(results) else "keep a folder for each mode"
        raise InputError(
            f"{source}: {wrong} of {len(results)} results were judged in the mode {other}, "
            f"not {mode}; {cure}"
        )


def _only_judge(source: Path, results: list[Result]) -> tuple[str, str]:
    judges = sorted({(result.judge, result.caveat) for result in results})
    if len(judges) > 1:
        named = "; ".join(f"{judge or 'unrecorded'} {caveat}".strip() for judge, caveat in judges)
        raise InputError(f"{source} mixes judges ({named}); keep a folder for each")
    return judges[0]


def _same(text: str | None, reference: str) -> bool:
    return text is not None and text.split() == reference.split()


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
