"""What goes into a paper: LaTeX tables, a methods paragraph with its BibTeX, and a figure."""

from pathlib import Path

from metric_tools.storage.store import write_text
from multiref_compass.leaderboard.paper.methods import bibliography, methods
from multiref_compass.leaderboard.paper.tables import means_table, pairs_table
from multiref_compass.leaderboard.paper.tex import tex_file
from multiref_compass.leaderboard.standings import Standings
from multiref_compass.runs.contents import BIBLIOGRAPHY, METHODS, PAIRS, PAPER_MARK
from multiref_compass.runs.grid import Scores
from multiref_compass.runs.record import RunConfig


def write_paper(folder: Path, config: RunConfig, scores: Scores, standings: Standings) -> None:
    ending = rf"\bibliographystyle{{plain}}\bibliography{{{Path(BIBLIOGRAPHY).stem}}}"
    texts = {
        "leaderboard.tex": tex_file(means_table(standings)),
        PAIRS: tex_file(pairs_table(standings)),
        METHODS: tex_file(methods(config, scores, standings), ending),
        BIBLIOGRAPHY: bibliography(config),
    }
    for name, text in texts.items():
        write_text(folder / name, f"{PAPER_MARK} Copy it before you edit it.\n{text}")
