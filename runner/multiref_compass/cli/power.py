from pathlib import Path
from typing import Any

import click

from multiref_compass.cli import compare
from multiref_compass.cli.options import PATH


@click.command("power", short_help="Say what a run of some size can resolve.")
@click.argument("run", type=PATH)
@click.option(
    "--prompts", type=click.IntRange(2, 10**6), metavar="N", help="The size. Default: that of RUN."
)
@compare.margin_option
@compare.metrics_option
@compare.test_option
def command(run: Path, **flags: Any) -> None:
    """From the spread of the scores in RUN, say what margin and what lead some number of prompts
    can resolve. With --margin, also say how many prompts that margin needs."""
    from multiref_compass.gate.power import power_analysis, power_markdown

    click.echo(power_markdown(power_analysis(run, **flags)), nl=False)
