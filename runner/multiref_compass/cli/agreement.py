import math
import sys
from pathlib import Path
from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.errors import ExitStatus


@click.command("agreement", short_help="Hold each metric against people's labels.")
@click.argument("run", type=options.PATH)
@click.argument("more_labels", metavar="", nargs=-1, type=options.PATH)
@click.option(
    "--labels",
    metavar="FILE...",
    type=options.PATH,
    required=True,
    multiple=True,
    help="Files from a page of `rate`; tables of ratings (sample_id, model_name, rating) or of "
    "preferences (sample_id, model_a, model_b, and winner or votes_a and votes_b), with optional "
    "columns metric, question, seed and rater; or one second run or Scorer's table.",
)
@click.option(
    "--scale",
    metavar="LOW HIGH",
    type=(float, float),
    help="The ends of your own ratings' scale, to correct the means by them. "
    "Their prompts must have been drawn at random.",
)
@click.option(
    "--test",
    type=options.TESTS,
    default="bounded",
    help="The interval of a mean or a win rate. t is narrower, but misses rare extremes.",
)
@click.option(
    "--output", metavar="FILE", type=options.PATH, help="Write the user study's table, in LaTeX."
)
@click.option("--models", metavar="LIST", default="", help="Its rows; MODEL=NAME renames one.")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@options.encoding_option
def command(
    run: Path,
    more_labels: tuple[Path, ...],
    labels: tuple[Path, ...],
    scale: tuple[float, float] | None,
    output: Path | None,
    models: str,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Print how well each metric of RUN agrees with people, or with another judge's run.

    Also how well the raters agree with each other, each model's win rate and Bradley-Terry
    strength, and its mean as they would have rated all clips. Exit status 4 if --scale asks for
    that mean, and too few prompts are rated.
    """
    from multiref_compass.rating.agreement import agreement
    from multiref_compass.rating.agreement_text import agreement_markdown
    from multiref_compass.rating.study_tables import write_table

    if models and not output:
        raise click.UsageError("--models chooses the rows of the table that --output writes")
    if scale and not -math.inf < scale[0] < scale[1] < math.inf:
        raise click.BadParameter("give the lowest rating, then the highest", param_hint="--scale")
    found = agreement(run, *labels, *more_labels, scale=scale, **flags)
    if output:
        write_table(found, output, options.comma_list(models), overwrite=overwrite)
    click.echo(agreement_markdown(found), nl=False)
    if scale and not found.corrects:
        sys.exit(ExitStatus.TOO_LITTLE_EVIDENCE)
