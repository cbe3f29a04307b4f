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
    "preferences (sample_id, model_a, model_b, winner), with optional columns metric, seed and "
    "rater; or one second run or Scorer's table.",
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
    help="The corrected means' interval. t is narrower, but misses rare extreme ratings.",
)
@options.encoding_option
def command(
    run: Path,
    more_labels: tuple[Path, ...],
    labels: tuple[Path, ...],
    scale: tuple[float, float] | None,
    **flags: Any,
) -> None:
    """Print how well each metric of RUN agrees with people, or with another judge's run.

    Also how well the raters agree with each other, and each model's mean as they would have
    rated all clips. Exit status 4 if --scale asks for that, and too few prompts are rated.
    """
    from multiref_compass.rating.agreement import agreement
    from multiref_compass.rating.agreement_text import agreement_markdown

    if scale and not -math.inf < scale[0] < scale[1] < math.inf:
        raise click.BadParameter("give the lowest rating, then the highest", param_hint="--scale")
    found = agreement(run, *labels, *more_labels, scale=scale, **flags)
    click.echo(agreement_markdown(found), nl=False)
    if scale and not found.corrects:
        sys.exit(ExitStatus.TOO_LITTLE_EVIDENCE)
