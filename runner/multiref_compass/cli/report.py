"""`multiref-compass report`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from multiref_compass.stats.intervals import Test


@click.command("report", short_help="Write a run's report.html.")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--bundle",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Write it to this new folder instead, with copies of the media, to send to someone.",
)
@click.option(
    "--test",
    type=click.Choice(["bounded", "t"]),
    help="Use this interval, in the run's tables too. t is narrower, but misses rare failures.",
)
def command(run: Path, bundle: Path | None, test: "Test | None") -> None:
    """Write report.html for RUN, and print its path. It opens from disk, with no server.

    RUN is a run folder, or a Scorer's saved table: the page of step-1.csv goes into step-1-report.
    """
    from multiref_compass.leaderboard.report import write_report, write_report_with

    click.echo(write_report_with(test, run, bundle) if test else write_report(run, bundle=bundle))
