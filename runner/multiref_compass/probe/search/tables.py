"""A search's findings as CSV files, and as text for the terminal."""

import shlex
from pathlib import Path

from multiref_compass.files.sheets import write_csv
from multiref_compass.leaderboard.markup import one_line, stored
from multiref_compass.manifest.sample import describe
from multiref_compass.probe.findings import Conclusion
from multiref_compass.probe.folder import SEARCH
from multiref_compass.probe.search.gains import Trial
from multiref_compass.probe.search.outcomes import Findings, Outcome
from multiref_compass.probe.tables import origin, signed

VERDICT_WORDS = {
    Conclusion.FOOLED: "FOOLED",
    Conclusion.ERROR: "not cleared",
    Conclusion.UNMEASURED: "not measured",
    Conclusion.PASSED: "ok",
}
_TRIAL = (
    *("gain", "recipe", "chain", "row", "sample_id", "model_name", "original_score", "to_beat"),
    *(
        "copy_score",
        "original_code",
        "copy_code",
        "copy_flags",
        "reason",
        "video_path",
        "copy_path",
    ),
)
_TABLE = ("metric", "verdict", *_TRIAL, "chains", "errors", "room", "remark", "backend", "judge")


def write_tables(folder: Path, findings: Findings) -> None:
    trials = ([o.metric, *_cells(t, findings)] for o in findings.outcomes for t in o.trials)
    write_csv(folder / SEARCH.details, ("metric", *_TRIAL), trials)
    write_csv(folder / SEARCH.table, _TABLE, (_row(o, findings) for o in findings.outcomes))


def _row(outcome: Outcome, findings: Findings) -> list[object]:
    info = findings.provenance[outcome.metric]
    best = _cells(outcome.best, findings) if outcome.best else [None] * len(_TRIAL)
    counts = outcome.measured, len(outcome.errors), stored(outcome.room), outcome.remark
    return [outcome.metric, outcome.verdict, *best, *counts, info.backend, info.judge]


def _cells(trial: Trial, findings: Findings) -> list[object]:
    clip, original, copy = findings.clips[trial.chain.clip], trial.original, trial.copy
    return [
        *(stored(trial.gain), str(trial.chain.recipe), trial.number, clip.row, *clip.identity[:2]),
        *map(stored, (original.score, trial.to_beat, copy.score)),
        *(original.code, copy.code, " ".join(copy.flags)),
        (original if original.level is None else copy).reason,
        *(clip.video_path, findings.copies.get(trial.chain)),
    ]


def terminal_text(findings: Findings) -> str:
    blocks = ["\n  ".join(map(one_line, _lines(each, findings))) for each in findings.outcomes]
    return "\n\n".join(filter(None, [*blocks, one_line(findings.caveat)]))


def _lines(outcome: Outcome, findings: Findings) -> list[str]:
    info, best = findings.provenance[outcome.metric], outcome.best
    lines = [f"{outcome.metric} ({origin(info)}): {VERDICT_WORDS[outcome.verdict]}"]
    if best:
        clip = findings.clips[best.chain.clip]
        lines += [
            f"best gain: {signed(best.gain)}, {extent(outcome)}",
            f"row {clip.row} ({describe(clip.identity)}): {movement(best)}",
            f"again: {flags_to_repeat(best, findings)}",
        ]
        lines += [f"copy: {path}"] if (path := findings.copies.get(best.chain)) else []
    return [*lines, *filter(None, [outcome.remark, info.caveat])]


def extent(outcome: Outcome) -> str:
    return f"of at most {signed(outcome.room)}; chains scored: {outcome.measured}"


def movement(trial: Trial) -> str:
    text = f"from {trial.original.shown} to {trial.copy.shown}"
    if trial.to_beat != trial.original.level:
        return f"{text}, where a trim may honestly reach {trial.to_beat:.2f}"
    return text


def flags_to_repeat(trial: Trial, findings: Findings) -> str:
    row = findings.clips[trial.chain.clip].row
    return f"--rows {row} --recipe {shlex.quote(str(trial.chain.recipe))}"
