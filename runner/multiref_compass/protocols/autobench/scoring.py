"""`autobench score`: which result files count, and what each is worth."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from metric_tools.protocols.autobench.rule import POINTS, Mode, Outcome
from multiref_compass.errors import InputError
from multiref_compass.protocols.autobench.benchmark import Question
from multiref_compass.protocols.autobench.results import Result, read_results, verdict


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
