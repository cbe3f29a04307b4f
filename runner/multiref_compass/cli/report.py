from pathlib import Path

import click

from multiref_compass.cli.options import PATH, TESTS, Test


@click.command("report", short_help="Write a run's report.html.")
@click.argument("run", type=PATH)
@click.option(
    "--bundle",
    metavar="DIR",
    type=PATH,
    help="Write it to this new folder instead, with copies of the media, to send to someone.",
)
@click.option(
    "--test",
    type=TESTS,
    help="Use this interval, in the run's tables too. t is narrower, but misses rare failures.",
)
def command(run: Path, bundle: Path | None, test: Test | None) -> None:
    """Write report.html for RUN, and print its path. It opens from disk, with no server.

    RUN is a run folder, or a Scorer's saved table: the page of step-1.csv goes into step-1-report.
    """
    from multiref_compass.leaderboard.report import write_report, write_report_with

    click.echo(write_report_with(test, run, bundle) if test else write_report(run, bundle=bundle))
