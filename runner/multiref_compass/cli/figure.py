from pathlib import Path

import click

from multiref_compass.cli.options import PATH, comma_list


@click.command("figure", short_help="Draw one prompt's frames for a paper.")
@click.argument("run", type=PATH)
@click.argument("sample_id")
@click.option("--output", metavar="NAME", required=True, type=PATH, help="For NAME.pdf and .png.")
@click.option("--models", metavar="LIST", default="", help="These rows; MODEL=NAME renames one.")
@click.option("--frames", type=click.IntRange(1, 12), default=5, help="In each row. Default: 5.")
@click.option("--overwrite", is_flag=True, help="Replace the files if they exist.")
def command(
    run: Path, sample_id: str, output: Path, models: str, frames: int, overwrite: bool
) -> None:
    """Draw one prompt's references and each model's frames, for a paper."""
    from multiref_compass.leaderboard.paper.chosen import write_figure

    names = comma_list(models)
    for path in write_figure(run, output, sample_id, names, frames, overwrite=overwrite):
        click.echo(path)
