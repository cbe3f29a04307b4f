"""leaderboard.csv, .md and .tex: every model on every metric and group."""

from pathlib import Path

from metric_tools.storage.store import write_text
from multiref_compass.files.sheets import write_csv
from multiref_compass.manifest.reader import ALL_BOARDS
from multiref_compass.ranking.grid import INDICATIVE
from multiref_compass.ranking.standings import GROUPS, Board, Estimate, Standings
from multiref_compass.tables.lines import Line, lines, metrics_by_source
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
    stored,
    title,
)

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

    def add(column: str, estimate: Estimate, **more: object) -> None:
        means.append((column, stored(estimate.mean)))
        cells = dict(zip(ESTIMATE_COLUMNS, estimate_cells(estimate), strict=True)) | more
        rest.extend((f"{column}_{key}", cell) for key, cell in cells.items())

    for metric_name, metric in board.metrics.items():
        entry, info = metric.models[model], metric.info
        add(
            metric_name,
            entry,
            shared_rank=entry.shared_rank,
            raw=stored(entry.raw_mean),
            backend=info.backend,
            judge=info.judge,
            indicative=info.indicative,
        )
    for group_name in GROUPS:
        group = board.groups.get(group_name)
        estimate, members = (group.models[model], group.metrics) if group else (_NO_ESTIMATE, ())
        add(f"group_{group_name}", estimate, metrics="; ".join(members))
    caveat = " ".join(standings.notices)
    return [("model_name", model), ("board", name), *means, *rest, ("caveat", caveat)]


def _markdown(standings: Standings) -> str:
    blocks = [
        "# Leaderboard",
        *(f"**{markdown(caveat)}**" for caveat in standings.notices),
        "A cell holds the mean score (1-5, higher is better), its 95% interval and its coverage. "
        "The highest mean is bold, whether or not it can be told apart from the next: "
        "each metric's `ranking.md` has the paired tests.",
        f"## All prompts ({standings.overall.prompts})",
        *_markdown_board(standings.overall, standings.models),
    ]
    if raw := _raw_means(standings):
        rows = [[markdown(name), *(figure(m, 4) for m in means)] for name, means in raw.items()]
        header = ["Mean raw score", *map(markdown, standings.models)]
        blocks += ["## On the paper's scale", markdown_table(header, rows, text={0})]
    for name, board in standings.boards.items():
        blocks.append(f"## Board {markdown(name)} ({board.prompts})")
        blocks += _markdown_board(board, standings.models)
    return document(blocks)


def _markdown_board(board: Board, models: tuple[str, ...]) -> list[str]:
    shown = lines(board)
    rows = [
        [
            (f"**{title(line.name)}**" if line.is_group else markdown(line.name))
            + " †" * line.indicative
            + " ‡" * line.coverage_differs,
            *(_markdown_cell(line.models[model]) for model in models),
            markdown(line.source),
        ]
        for line in shown
    ]
    header = ["Metric", *map(markdown, models), "Scored by"]
    return [markdown_table(header, rows, text={0, len(header) - 1}), *_footnotes(shown, "†", "‡")]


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
        if line.is_group and body:
            body.append(r"\midrule")
        body.append(_latex_row(label, [_latex_cell(line.models[m]) for m in standings.models]))
        if not line.is_group and line.name in raw:
            cells = ["--" if mean is None else f"${mean:.4f}$" for mean in raw[line.name]]
            body.append(_latex_row(r"\quad raw score", cells))
    caption = [
        rf"Mean scores (1--5, higher is better) on {standings.overall.prompts} prompts, with the "
        r"ends of the 95\% interval, and the coverage where it is not full.",
        *map(latex, standings.notices),
        *_footnotes(shown, r"\dag{}", r"\ddag{}"),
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
    if estimate.mean is None or estimate.interval is None:
        return "--"
    mean = rf"\mathbf{{{estimate.mean:.2f}}}" if estimate.rank == 1 else f"{estimate.mean:.2f}"
    cell = f"${mean}_{{{estimate.interval.low:.2f}}}^{{{estimate.interval.high:.2f}}}$"
    return cell if estimate.coverage == 1 else f"{cell} ({latex(percent(estimate.coverage))})"


def _raw_means(standings: Standings) -> dict[str, list[float | None]]:
    """Of the metrics whose published figure is the raw score."""
    return {
        name: [metric.models[model].raw_mean for model in standings.models]
        for name, metric in standings.overall.metrics.items()
        if metric.info.paper_scale == "raw_score" and metric.ranked
    }


def _footnotes(shown: list[Line], indicative: str, differs: str) -> list[str]:
    notes = [f"{indicative} {INDICATIVE}"] if any(line.indicative for line in shown) else []
    return notes + [f"{differs} {_DIFFERS}"] * any(line.coverage_differs for line in shown)
