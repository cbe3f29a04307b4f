"""The tables that a VGIF run has beside the usual four, each derived from the stored record."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from metric_tools.storage.store import write_text
from multiref_compass.files.sheets import write_csv
from multiref_compass.leaderboard.markup import (
    NOTHING,
    document,
    figure,
    markdown,
    markdown_table,
    one_line,
    source,
    stored,
)
from multiref_compass.leaderboard.metric import metric_caveat
from multiref_compass.manifest.sample import by_name
from multiref_compass.protocols.vgif.diagnostics import (
    ALL,
    Bucket,
    Diagnostics,
    Tally,
    diagnose,
    position,
    scored_clips,
)
from multiref_compass.runs.folder import Run, open_run
from multiref_compass.runs.remarks import caveats

_SOURCE = ("backend", "judge", "caveat")
_DIAGNOSTICS = (
    *("model_name", "by", "bucket", "questions", "passed", "missed", "blocked", "matched"),
    *("matched_but_blocked", "accuracy", "unpropagated_accuracy"),
    *("clips", "mean_vgif", "mean_objective", "mean_subjective"),
)
_ITEM = ("id", "type", "depth", "dependency", "question", "answer", "status", "reason")
_QUESTIONS = ("sample_id", "model_name", *_ITEM, "trace", "position")


def write_diagnostics(folder: Path) -> None:
    run = open_run(folder)
    (metric,) = run.config.metrics
    info, place = run.config.provenance[metric], folder / "metrics" / metric
    caveat = metric_caveat(info, caveats(run.config, stopped_early=run.stopped_early()))
    diagnostics, origin = diagnose(run), [info.backend, info.judge, caveat]
    buckets = ([*row, *origin] for row in _bucket_rows(diagnostics))
    write_csv(place / "diagnostics.csv", [*_DIAGNOSTICS, *_SOURCE], buckets)
    seeded = any(sample.seed for sample in run.samples())
    questions = ([*row, *origin, *[seed] * seeded] for *row, seed in _question_rows(run))
    write_csv(place / "questions.csv", [*_QUESTIONS, *_SOURCE, *["seed"] * seeded], questions)
    opening = [
        "# VGIF diagnostics",
        f"Scored by: {markdown(source(info))}. A cell holds the questions passed, of those asked. "
        "Where it has whole clips, their mean raw score comes first.",
        f"**{markdown(caveat)}**" if caveat else "",
    ]
    write_text(place / "diagnostics.md", document([*opening, *_sections(diagnostics)]))


def closing_rows(folder: Path) -> list[list[object]]:
    """Each model's means on the published scale, and those of all clips, under a header."""
    rows: list[list[object]] = [
        [
            *(ALL if model is None else one_line(model), tally.clips),
            *(figure(mean, 6) for mean in tally.means),
            *(
                f"{n}/{tally.questions}" if tally.questions else NOTHING
                for n in (tally.passed, tally.matched)
            ),
        ]
        for model, tally in _by_name(diagnose(open_run(folder)).get(Bucket("all", ALL), {}))
    ]
    header = ["model", "clips", "VGIF (0-1)", "objective", "subjective", "passed", "unpropagated"]
    return [list(header), *rows] if rows else []


def _by_name(tallies: dict[str | None, Tally]) -> list[tuple[str | None, Tally]]:
    return sorted(tallies.items(), key=lambda item: (item[0] is None, by_name(item[0] or "")))


def _bucket_rows(diagnostics: Diagnostics) -> Iterator[list[object]]:
    for bucket, tallies in diagnostics.items():
        for model, t in _by_name(tallies):
            yield [
                *(ALL if model is None else model, *bucket, t.questions, t.passed),
                *(t.statuses["missed"], t.statuses["blocked"], t.matched, t.matched - t.passed),
                *(stored(n / t.questions) if t.questions else None for n in (t.passed, t.matched)),
                *([t.clips, *map(stored, t.means)] if t.scores else [None] * 4),
            ]


def _question_rows(run: Run) -> Iterator[list[object]]:
    for sample, record in scored_clips(run):
        if "items" not in record.details:  # the rubric alone
            continue
        trace = dict.fromkeys(record.details["blocked_by_first_failure"], "blocked by first miss")
        trace[record.details["first_failure"]] = "first miss"
        for item in record.details["items"]:
            yield [
                *(sample.sample_id, sample.model_name, *(item[key] for key in _ITEM)),
                *(trace.get(item["id"]), stored(position(item["question"], sample.prompt))),
                sample.seed,
            ]


def _sections(diagnostics: Diagnostics) -> Iterator[str]:
    models = [model for model, _ in _by_name(diagnostics.get(Bucket("all", ALL), {}))]
    header = ["", *(ALL if model is None else markdown(model) for model in models)]
    for view, buckets in groupby(diagnostics, key=lambda bucket: bucket.view):
        yield "## All questions" if view == "all" else f"## By {view.replace('_', ' ')}"
        rows = [
            [markdown(b.name), *(_cell(diagnostics[b].get(m)) for m in models)] for b in buckets
        ]
        yield markdown_table(header, rows, text={0})


def _cell(tally: Tally | None) -> str:
    if tally is None:
        return NOTHING
    cell = [figure(mean, 4) for mean in tally.means if mean is not None][:1]
    if tally.questions:
        cell.append(f"{tally.passed}/{tally.questions} ({tally.passed / tally.questions:.0%})")
    return "; ".join(cell)
