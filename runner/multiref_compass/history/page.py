"""Writes history.html and history.csv. The page is drawn here, and needs no script."""

from pathlib import Path

from multiref_compass.files.sheets import write_csv
from multiref_compass.history import tables
from multiref_compass.history.chart import chart
from multiref_compass.history.curves import History
from multiref_compass.leaderboard import markup
from multiref_compass.pages import write_page
from multiref_compass.runs.ownership import Owner, begins_with

PAGE, TABLE = "history.html", "history.csv"

_TEMPLATE = Path(__file__).with_name("page") / PAGE
# How the files that we wrote begin.
_MARKS = {
    PAGE: "<!doctype html>\n<!-- multiref-compass history -->",
    TABLE: "metric,checkpoint,order,",
}


def write_history(folder: Path, history: History) -> None:
    ours = [name for name, mark in _MARKS.items() if begins_with(folder / name, mark)]
    Owner("history").refuse_foreign(folder, _MARKS, ours)
    rows = (row for name in history.curves for row in tables.csv_rows(history, name))
    write_csv(folder / TABLE, tables.HEADER, rows)
    write_page(folder / PAGE, _TEMPLATE, history=history, chart=chart, tables=tables, markup=markup)
