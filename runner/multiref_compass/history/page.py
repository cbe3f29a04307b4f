"""Writes history.html and history.csv. The page is drawn here, and needs no script."""

import os
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from metric_tools.storage.store import replacing
from multiref_compass.errors import InputError
from multiref_compass.history import tables
from multiref_compass.history.chart import chart
from multiref_compass.history.curves import History
from multiref_compass.leaderboard import markup
from multiref_compass.runs.contents import begins_with

PAGE, TABLE = "history.html", "history.csv"

_HERE = Path(__file__).with_name("page")
_STYLES = (_HERE.parents[1] / "pages/base.css", _HERE / "history.css")
# How the files that we wrote begin.
_MARKS = {
    PAGE: "<!doctype html>\n<!-- multiref-compass history -->",
    TABLE: "metric,checkpoint,order,",
}


def write_history(folder: Path, history: History) -> None:
    for name, mark in _MARKS.items():
        if os.path.lexists(folder / name) and not begins_with(folder / name, mark):
            raise InputError(f"{folder / name} was not written by history; choose another --output")
    templates = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template(PAGE).render(
        history=history,
        style="\n".join(path.read_text(encoding="utf-8") for path in _STYLES),
        chart=chart,
        tables=tables,
        markup=markup,
    )
    tables.write_history_csv(folder / TABLE, history)
    with replacing(folder / PAGE) as file:
        file.write(page.encode(errors="replace"))
