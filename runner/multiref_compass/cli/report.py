"""`multiref-compass report`"""

from pathlib import Path

import click


@click.command("report", short_help="Write a run's report.html.")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--bundle",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Write it to this new folder instead, with copies of the media, to send to someone.",
)
def command(run: Path, bundle: Path | None) -> None:
    """Write report.html for the run folder RUN, and print its path.

    The page opens from disk, with no server or network.
    """
    from multiref_compass.report import write_report

    click.echo(write_report(run, bundle=bundle))
