"""leaderboard.csv and .md: every model on every metric and group."""

from pathlib import Path

from metric_tools.storage.store import write_text
from multiref_compass.files.sheets import write_csv
from multiref_compass.leaderboard.lines import WHY, footnotes, lines, rank_notes, unranked_note
from multiref_compass.leaderboard.markup import (
    ESTIMATE_COLUMNS,
    NOTHING,
    bounds,
    document,
    estimate_cells,
    figure,
    markdown,
    markdown_table,
    percent,
    rate,
    raw_note,
    stored,
    title,
)
from multiref_compass.leaderboard.standings import GROUPS, Board, Estimate, Standings
from multiref_compass.manifest.reader import ALL_BOARDS

Cells = list[tuple[str, object]]  # each with its column's name

_NO_ESTIMATE = Estimate(None, None, None, None)
_RAW_SECTIONS = {"## On the paper's scale": True, "## Other raw figures": False}


def write_leaderboard(folder: Path, standings: Standings) -> None:
    rows = [
        _csv_row(standings, name, board, model)
        for name, board in [(ALL_BOARDS, standings.overall), *standings.boards.items()]
        for model in standings.models
    ]
    header = [column for column, _ in rows[0]] if rows else []
    write_csv(folder / "leaderboard.csv", header, ([cell for _, cell in row] for row in rows))
    write_text(folder / "leaderboard.md", _markdown(standings))


def _csv_row(standings: Standings, name: str, board: Board, model: str) -> Cells:
    """The means come first, side by side; then all that qualifies them."""
    means: Cells = []
    rest: Cells = []
    last: Cells = []

    def add(column: str, estimate: Estimate, provisional: bool, **more: object) -> None:
        last.append((f"{column}_rank_score", stored(estimate.rank_score)))
        last.append((f"{column}_withheld", estimate.withheld))
        last.append((f"{column}_rank_provisional", provisional))
        means.append((column, stored(estimate.mean)))
        cells = dict(zip(ESTIMATE_COLUMNS, estimate_cells(estimate), strict=True)) | more
        rest.extend((f"{column}_{key}", cell) for key, cell in cells.items())

    for metric_name, metric in board.metrics.items():
        entry, info = metric.models[model], metric.info
        add(
            metric_name,
            entry,
            metric.provisional,
            shared_rank=entry.shared_rank,
            raw=stored(entry.raw_mean),
            backend=info.backend,
            judge=info.judge,
            indicative=info.indicative,
        )
        last.append((f"{metric_name}_rank_prompts", entry.rank_prompts))
    for group_name in GROUPS:
        group = board.groups.get(group_name)
        estimate, members = (group.models[model], group.metrics) if group else (_NO_ESTIMATE, ())
        provisional = bool(group and group.provisional)
        add(f"group_{group_name}", estimate, provisional, metrics="; ".join(members))
    caveat = " ".join(standings.notices)
    last.append(("rank_note", " ".join(rank_notes(lines(board)))))
    return [("model_name", model), ("board", name), *means, *rest, ("caveat", caveat), *last]


def _markdown(standings: Standings) -> str:
    blocks = [
        "# Leaderboard",
        *(f"**{markdown(caveat)}**" for caveat in standings.notices),
        "A cell holds the mean score (1-5, higher is better), its 95% interval and its coverage. "
        "The first in rank is bold, whether or not it can be told apart from the next: "
        "each metric's `ranking.md` has the paired tests.",
        f"## All prompts ({standings.overall.prompts})",
        *_markdown_board(standings.overall, standings.models),
    ]
    for heading, on_scale in _RAW_SECTIONS.items():
        if rows := _raw_rows(standings, on_scale):
            header = ["Mean raw score", *map(markdown, standings.models)]
            blocks += [heading, markdown_table(header, rows, text={0})]
    for name, board in standings.boards.items():
        blocks.append(f"## Board {markdown(name)} ({board.prompts})")
        blocks += _markdown_board(board, standings.models)
    return document(blocks)


def _markdown_board(board: Board, models: tuple[str, ...]) -> list[str]:
    shown = lines(board)
    rows = []
    for line in shown:
        label = f"**{title(line.name)}**" if line.is_group else markdown(line.name)
        label += " †" * line.indicative + " ‡" * line.coverage_differs + " §" * line.provisional
        estimates = [line.models[model] for model in models]
        if line.rates:
            rates = [rate(line.rates[model]) for model in models]
            rows.append([f"{label} (lower is better)", *rates, ""])
            label = "↳ as a score"
        rows.append([label, *map(_markdown_cell, estimates), markdown(line.source)])
        if line.rank_score_differs:
            rows.append(["↳ rank score", *map(_markdown_rank_score, estimates), ""])
    header = ["Metric", *map(markdown, models), "Scored by"]
    return [
        markdown_table(header, rows, text={0, len(header) - 1}),
        WHY * any(line.rank_score_differs for line in shown),
        *map(markdown, unranked_note(shown)),
        *footnotes(shown, "†", "‡", "§"),
    ]


def _markdown_rank_score(estimate: Estimate) -> str:
    if estimate.rank_score is None:
        return NOTHING
    score = f"{estimate.rank_score:.2f}"
    over = f", on {estimate.rank_prompts} prompts" * bool(estimate.rank_prompts)
    return f"{f'**{score}**' if estimate.rank == 1 else score}, {estimate.withheld} withheld{over}"


def _markdown_cell(estimate: Estimate) -> str:
    if estimate.mean is None:
        return NOTHING
    mean = f"**{estimate.mean:.2f}**" if estimate.rank == 1 else f"{estimate.mean:.2f}"
    return f"{mean} ({bounds(estimate.interval, 2)}) {percent(estimate.coverage)}"


def _raw_rows(standings: Standings, on_scale: bool) -> list[list[str]]:
    rows = []
    for name, metric in standings.overall.metrics.items():
        if metric.has_raw and (metric.info.paper_scale == "raw_score") == on_scale:
            note = raw_note(metric.info)
            means = [figure(metric.models[model].raw_mean, 4) for model in standings.models]
            rows.append([markdown(name) + (f" ({note})" if note else ""), *means])
    return rows
