"""leaderboard.csv, .md and .tex: every model on every metric and group."""

from pathlib import Path

from metric_tools.storage.store import write_text
from multiref_compass.files.sheets import write_csv
from multiref_compass.manifest.reader import ALL_BOARDS
from multiref_compass.ranking.grid import INDICATIVE
from multiref_compass.ranking.standings import GROUPS, Board, Estimate, Standings
from multiref_compass.tables.lines import Line, lines, metrics_by_source, rank_notes
from multiref_compass.tables.markup import (
    ESTIMATE_COLUMNS,
    NOTHING,
    bounds,
    document,
    estimate_cells,
    figure,
    latex,
    markdown,
    markdown_table,
    percent,
    raw_note,
    stored,
    title,
)
from multiref_compass.tables.rank_notes import PROVISIONAL, WHY

Cells = list[tuple[str, object]]  # each with its column's name

_NO_ESTIMATE = Estimate(None, None, None, None)
_DIFFERS = "The models' means are over different prompts."


def write_leaderboard(folder: Path, standings: Standings) -> None:
    rows = [
        _csv_row(standings, name, board, model)
        for name, board in [(ALL_BOARDS, standings.overall), *standings.boards.items()]
        for model in standings.models
    ]
    header = [column for column, _ in rows[0]] if rows else []
    write_csv(folder / "leaderboard.csv", header, ([cell for _, cell in row] for row in rows))
    write_text(folder / "leaderboard.md", _markdown(standings))
    write_text(folder / "leaderboard.tex", _latex(standings))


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
        last.append((f"{metric_name}_rank_prompts", metric.rank_prompts))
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
    if raw := _raw_means(standings):
        rows = [
            [markdown(name) + _raw_label(standings, name), *(figure(m, 4) for m in means)]
            for name, means in raw.items()
        ]
        header = ["Mean raw score", *map(markdown, standings.models)]
        blocks += ["## On the paper's scale", markdown_table(header, rows, text={0})]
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
        rows.append([label, *map(_markdown_cell, estimates), markdown(line.source)])
        if line.rank_score_differs:
            rows.append(["↳ rank score", *map(_markdown_rank_score, estimates), ""])
    header = ["Metric", *map(markdown, models), "Scored by"]
    return [
        markdown_table(header, rows, text={0, len(header) - 1}),
        WHY * any(line.rank_score_differs for line in shown),
        *_footnotes(shown, "†", "‡", "§"),
    ]


def _markdown_rank_score(estimate: Estimate) -> str:
    if estimate.rank_score is None:
        return NOTHING
    score = f"{estimate.rank_score:.2f}"
    return f"{f'**{score}**' if estimate.rank == 1 else score}, {estimate.withheld} withheld"


def _markdown_cell(estimate: Estimate) -> str:
    if estimate.mean is None:
        return NOTHING
    mean = f"**{estimate.mean:.2f}**" if estimate.rank == 1 else f"{estimate.mean:.2f}"
    return f"{mean} ({bounds(estimate.interval, 2)}) {percent(estimate.coverage)}"


def _latex(standings: Standings) -> str:
    shown, raw = lines(standings.overall), _raw_means(standings)
    body: list[str] = []
    for line in shown:
        label = latex(title(line.name))
        label = rf"\textbf{{{label}}}" if line.is_group else label
        label += r"\dag{}" * line.indicative + r"\ddag{}" * line.coverage_differs
        label += r"\S{}" * line.provisional
        if line.is_group and body:
            body.append(r"\midrule")
        body.append(_latex_row(label, [_latex_cell(line.models[m]) for m in standings.models]))
        if line.rank_score_differs:
            cells = [_latex_rank_score(line.models[model]) for model in standings.models]
            body.append(_latex_row(r"\quad rank score (withheld)", cells))
        if not line.is_group and line.name in raw:
            cells = ["--" if mean is None else f"${mean:.4f}$" for mean in raw[line.name]]
            body.append(_latex_row(r"\quad raw score" + _raw_label(standings, line.name), cells))
    caption = [
        rf"Mean scores (1--5, higher is better) on {standings.overall.prompts} prompts, with the "
        r"ends of the 95\% interval, and the coverage where it is not full.",
        *map(latex, standings.notices),
        WHY * any(line.rank_score_differs for line in shown),
        *_footnotes(shown, r"\dag{}", r"\ddag{}", r"\S{}"),
        "A group's score is the mean of its metrics that have scores."
        * any(line.is_group for line in shown),
        *(
            latex(f"{', '.join(map(title, names))}: {source}.")
            for source, names in metrics_by_source(shown).items()
        ),
    ]
    table = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table*}",
        r"\centering",
        "\\caption{" + "\n".join(filter(None, caption)) + "}",
        r"\renewcommand{\arraystretch}{1.3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * len(standings.models)}}}",
        r"\toprule",
        _latex_row("Metric", [latex(model) for model in standings.models]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(table) + "\n"


def _latex_row(label: str, cells: list[str]) -> str:
    return " & ".join([label, *cells]) + r" \\"


def _latex_cell(estimate: Estimate) -> str:
    if estimate.mean is None:
        return "--"
    mean = rf"\mathbf{{{estimate.mean:.2f}}}" if estimate.rank == 1 else f"{estimate.mean:.2f}"
    ends = estimate.interval
    cell = f"${mean}_{{{ends.low:.2f}}}^{{{ends.high:.2f}}}$" if ends else f"${mean}$"
    return cell if estimate.coverage == 1 else f"{cell} ({latex(percent(estimate.coverage))})"


def _latex_rank_score(estimate: Estimate) -> str:
    if estimate.rank_score is None:
        return "--"
    score = f"{estimate.rank_score:.2f}"
    score = rf"\mathbf{{{score}}}" if estimate.rank == 1 else score
    return f"${score}$ ({estimate.withheld})"


def _raw_label(standings: Standings, name: str) -> str:
    note = raw_note(standings.overall.metrics[name].info)
    return f" ({note})" if note else ""


def _raw_means(standings: Standings) -> dict[str, list[float | None]]:
    """Of the metrics whose published figure is the raw score."""
    return {
        name: [metric.models[model].raw_mean for model in standings.models]
        for name, metric in standings.overall.metrics.items()
        if metric.info.paper_scale == "raw_score" and metric.compared
    }


def _footnotes(shown: list[Line], indicative: str, differs: str, provisional: str) -> list[str]:
    notes = [f"{indicative} {INDICATIVE}"] if any(line.indicative for line in shown) else []
    notes += [f"{differs} {_DIFFERS}"] * any(line.coverage_differs for line in shown)
    return notes + [f"{provisional} {PROVISIONAL}"] * any(line.provisional for line in shown)
