"""The findings as CSV files, and as a table for the terminal."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.console import aligned
from multiref_compass.files.sheets import write_csv
from multiref_compass.leaderboard.markup import NOTHING, one_line, percent, source, stored
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.expectations import Must
from multiref_compass.probe.findings import Conclusion, Finding, Reaction, Results
from multiref_compass.probe.folder import PROBE

MUST_WORDS = {Must.FALL: "fall", Must.NOT_RISE: "not rise", Must.HOLD: "hold"}
APART_WORDS = {
    Reaction.AT_LIMIT: "at the limit",
    Reaction.LEFT_OUT: "left out",
    Reaction.NOT_COVERED: "not covered",
    Reaction.ERROR: "with an error",
}
CAUSES_SHOWN = 2
_HEADER = ("change", "must", "right", "95% interval", "median", "worst", "", "")
_CELL = ("metric", "change", "strength", "kind", "expectation")
_TABLE = (
    *(*_CELL, "verdict", "share_right", "ci_low", "ci_high", "median_change", "worst_change"),
    *(*Reaction, "backend", "judge"),
)
_PAIRS = (
    *(*_CELL, "sample_id", "model_name", "outcome", "original_score", "copy_score", "score_change"),
    *("original_code", "copy_code", "copy_flags", "reason", "video_path", "copy_path"),
)


def write_tables(folder: Path, results: Results) -> None:
    write_csv(folder / PROBE.details, _PAIRS, _pair_rows(results))
    write_csv(folder / PROBE.table, _TABLE, _finding_rows(results))


def _cell(finding: Finding) -> list[object]:
    kind = CHANGES[finding.change].kind
    return [finding.metric, finding.change, finding.strength, kind, finding.must]


def _finding_rows(results: Results) -> Iterator[list[object]]:
    for finding in results.findings:
        info = results.config.provenance[finding.metric]
        low, high = finding.interval or (None, None)
        figures = (finding.share, low, high, finding.median_move, finding.worst_move)
        yield [
            *(*_cell(finding), finding.verdict, *map(stored, figures)),
            *(*(finding.counts[outcome] for outcome in Reaction), info.backend, info.judge),
        ]


def _pair_rows(results: Results) -> Iterator[list[object]]:
    for finding in results.findings:
        for pair in finding.pairs:
            clip, original, copy = results.clips[pair.clip], pair.original, pair.copy
            yield [
                *(*_cell(finding), clip.sample_id, clip.model_name, pair.outcome),
                *map(stored, (original.score, copy.score if copy else None, pair.move)),
                *(original.code, copy and copy.code, copy and " ".join(copy.flags), pair.reason),
                *(clip.video_path, pair.copy_path),
            ]


def terminal_table(results: Results) -> str:
    """Each metric's measured cells, then the others by their causes."""
    blocks = []
    for metric, findings in results.by_metric().items():
        rows = [_line(finding) for finding in findings if finding.measured]
        lines = aligned([_HEADER, *rows]).split("\n") if rows else []
        causes: dict[str, list[str]] = {}
        for finding in findings:
            if not finding.measured:
                causes.setdefault(cause(finding), []).append(label(finding))
        for why, names in causes.items():
            which = "" if len(names) == len(findings) else f" ({', '.join(names)})"
            lines.append(one_line(f"not measured{which}: {why}"))
        info = results.config.provenance[metric]
        lines += [one_line(info.caveat)] if info.caveat else []
        blocks.append("\n  ".join([one_line(f"{metric} ({origin(info)})"), *lines]))
    return "\n\n".join(filter(None, [*blocks, one_line(results.config.caveat)]))


def label(finding: Finding) -> str:
    return f"{finding.change} {finding.strength}".strip()


def origin(info: MetricInfo) -> str:
    return source(info) + ("; indicative" if info.indicative else "")


def cause(finding: Finding) -> str:
    """Why its pairs are no evidence, commonest first. An error hides any other cause."""
    end = "floor" if finding.must != Must.NOT_RISE else "top"
    at_limit = f"the clip and its copy are both at the {end} of the scale"
    errors = [pair for pair in finding.pairs if pair.outcome == Reaction.ERROR]
    causes = Counter(
        at_limit if pair.outcome == Reaction.AT_LIMIT and pair.original.score else pair.reason
        for pair in errors or finding.pairs
    )
    return "; ".join(why for why, _ in causes.most_common(CAUSES_SHOWN))


def apart(finding: Finding) -> str:
    counts = finding.counts
    return ", ".join(f"{counts[o]} {words}" for o, words in APART_WORDS.items() if counts[o])


def signed(move: float | None) -> str:
    return NOTHING if move is None else f"{move:+z.2f}"


def span(finding: Finding) -> str:
    low, high = finding.interval or (None, None)
    return f"{percent(low)[:-1]}-{percent(high)}"


def _line(finding: Finding) -> list[str]:
    return [
        *(label(finding), MUST_WORDS[finding.must]),
        *(f"{finding.counts[Reaction.RIGHT]}/{finding.measured}", span(finding)),
        *(signed(finding.median_move), signed(finding.worst_move)),
        *("FOOLED" if finding.verdict == Conclusion.FOOLED else "ok", apart(finding)),
    ]
