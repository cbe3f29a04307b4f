from pathlib import Path

import click

from multiref_compass.cli.options import PATH, comma_list


@click.command("table")
@click.argument("run", type=PATH)
@click.option("--output", metavar="FILE", required=True, type=PATH, help="The LaTeX file to write.")
@click.option("--metrics", metavar="LIST", default="", help="These columns, in this order.")
@click.option("--models", metavar="LIST", default="", help="These rows; MODEL=NAME renames one.")
@click.option("--board", metavar="NAME", default="", help="Only this board's prompts.")
@click.option("--intervals", is_flag=True, help="Show each mean's 95% interval.")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
def command(
    run: Path, output: Path, metrics: str, models: str, board: str, intervals: bool, overwrite: bool
) -> None:
    """Write a run's table of means for a paper."""
    from multiref_compass.leaderboard.paper.choice import Choice
    from multiref_compass.leaderboard.paper.chosen import write_table

    choice = Choice(comma_list(metrics), comma_list(models), board, intervals)
    write_table(run, output, choice, overwrite=overwrite)
    click.echo(output)
