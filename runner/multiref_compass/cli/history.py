from pathlib import Path

import click

from multiref_compass.cli.options import PATH, comma_list


@click.command("history", short_help="Follow each metric over checkpoints.")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=PATH)
@click.option(
    "--output",
    metavar="DIR",
    type=PATH,
    default="history",
    help="For history.html and history.csv. Default: history.",
)
@click.option("--metrics", metavar="LIST", default="", help="Comma-separated. Default: all.")
@click.option("--models", metavar="LIST", default="", help="Take only these models.")
@click.option(
    "--margin", type=float, default=0.1, help="The least drop (1-5) to mark. Default: 0.1."
)
@click.option(
    "--order",
    metavar="LIST",
    default="",
    help="The checkpoints' names, from first to last. Default: by the number in their names.",
)
@click.option(
    "--trained-on",
    metavar="LIST",
    default="",
    help="The rewards: metrics, or columns of the tables. Marks where one is being hacked.",
)
def command(runs: tuple[Path, ...], output: Path, margin: float, **lists: str) -> None:
    """Mark the best checkpoint, those that cannot be told from it, and where a drop began.
    With --trained-on, also mark from where a reward still rises while another metric falls.

    A RUN is a run folder, or a Scorer's table that was saved to a file. Give one for each
    checkpoint, or one in which each checkpoint is a model. Tables that hold different
    rows of one model_name are one checkpoint.
    """
    from multiref_compass.history.curves import history
    from multiref_compass.history.page import PAGE, TABLE, write_history
    from multiref_compass.history.tables import history_text

    found = history(runs, margin, **{name: comma_list(text) for name, text in lists.items()})
    write_history(output, found)
    click.echo(f"{history_text(found)}\n\nPage: {output / PAGE}\nTable: {output / TABLE}")
