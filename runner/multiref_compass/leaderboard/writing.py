"""Writes all tables of a run folder, reading its results once."""

from pathlib import Path

from multiref_compass.errors import InputError
from multiref_compass.leaderboard.metric import metric_caveat, write_metric
from multiref_compass.leaderboard.overall import write_leaderboard
from multiref_compass.leaderboard.paper import write_paper
from multiref_compass.leaderboard.per_sample import PerSampleTable, write_paste_table
from multiref_compass.leaderboard.standings import Standings, standings
from multiref_compass.runs.contents import (
    PASTE_STEP,
    PASTE_TABLE,
    foreign_paper_files,
    is_plain_name,
)
from multiref_compass.runs.folder import CONFIG, open_run
from multiref_compass.runs.reader import Results, run_source, stored_info
from multiref_compass.runs.remarks import caveats, remarks
from multiref_compass.stats.intervals import Test


def write_tables(folder: Path, test: Test = "bounded") -> Standings:
    run = open_run(folder)
    results, config = Results(run_source(run)), run.config
    if foreign := foreign_paper_files(folder):
        raise InputError(
            f"{folder} holds {foreign[0]}, which this tool did not write; move it away"
        )
    for name in config.metrics:
        if not is_plain_name(name):
            raise InputError(f"{folder / CONFIG} is damaged: {name!r} is not a metric's name")
    places = {name: folder / "metrics" / name for name in config.metrics}
    seeded = any(seed for _, _, seed in results.grid.places)
    scores, of_run = {}, caveats(config, stopped_early=run.stopped_early())
    for name, records in results.by_metric():
        info = stored_info(name, config)
        caveat = metric_caveat(info, [*of_run, *remarks(name, info, {})])
        if name in places:
            table = PerSampleTable(info, caveat, seeded=seeded)
            scores[name] = results.grid.fill(info, table.noting(records))
            table.write(places[name] / "per_sample.csv")
        elif name == PASTE_STEP:
            write_paste_table(folder / PASTE_TABLE, records, caveat, seeded=seeded)

    every = results.scores(scores)
    result = standings(every, test)
    for name in result.overall.metrics:
        write_metric(places[name], name, result, config)
    write_leaderboard(folder, result)
    write_paper(folder, config, every, result)
    return result
