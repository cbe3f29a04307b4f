from pathlib import Path
from typing import Any

import click

from multiref_compass.cli.options import PATH


@click.command("rate", short_help="Make a blind page on which people rate clips.")
@click.argument("run", type=PATH)
@click.option(
    "--output", metavar="DIR", type=PATH, required=True, help="A new folder, to send to the raters."
)
@click.option(
    "--mode",
    type=click.Choice(["rate", "choose"]),
    default="rate",
    help="Rate one clip from 1 to 5 (the default), or choose between two clips of one prompt.",
)
@click.option(
    "--metric",
    metavar="NAME",
    multiple=True,
    help="Ask its question. May be repeated. Default: the run's first.",
)
@click.option("--question", metavar="TEXT", help="Ask it in these words.")
@click.option(
    "--ask", metavar="NAME=TEXT", multiple=True, help="Ask a question of your own. May be repeated."
)
@click.option(
    "--clips",
    metavar="N",
    type=click.IntRange(min=1),
    help="Draw at most so many, as whole prompts. Default: every model's clip of 50 prompts.",
)
@click.option("--seed", type=int, default=0, help="Of the draw. Default: 0.")
def command(run: Path, output: Path, **flags: Any) -> None:
    """Write a folder in which people rate clips of RUN, in a browser and with no server.

    Nothing in it names a generator or a score: the key stays in RUN. Each rater downloads one
    file, which `agreement RUN --labels` reads.
    """
    from multiref_compass.console import warn
    from multiref_compass.leaderboard.markup import one_line
    from multiref_compass.rating.folder import PAGE, write_study
    from multiref_compass.rating.study import plan_study
    from multiref_compass.stats.correction import ADVISED_PROMPTS, FEWEST_PROMPTS

    study = plan_study(run, **flags)
    if flags["mode"] == "rate" and len(study.prompts) < FEWEST_PROMPTS:
        warn(
            f"correcting a mean takes {FEWEST_PROMPTS} rated prompts, and better {ADVISED_PROMPTS}"
        )
    key = write_study(study, output)
    for name, text in study.questions.items():
        click.echo(f"Question on {one_line(name)}: {one_line(text)}")
    click.echo(
        f"Prompts: {len(study.prompts)}. Clips: {len(study.clips)}.\n"
        f"Page: {output / PAGE} (send the whole folder)\n"
        f"Key: {key} (keep it from the raters)"
    )
