from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_preview, print_run


@click.command("evaluate")
@click.option("--input", metavar="FILE", help=f"{options.MANIFEST} Required.")
@click.option("--output", metavar="DIR", required=True, help="The run folder.")
@options.encoding_option
@options.overwrite_option
@options.metrics_option
@click.option("--models", metavar="LIST", help="Score only these models.")
@click.option("--boards", metavar="LIST", help="Score only these boards.")
@options.profile_option
@options.dry_run_option
@click.option("--repeat", metavar="RUN", help="Use an earlier run's rows and options, not --input.")
@click.option("--rescore", metavar="RUN", help="As --repeat, but by this release's methods.")
@options.device_option
@click.option("--paste-per-sample", metavar="FILE", help="Paste penalties to use, not the judge's.")
@click.option("--checklists", metavar="FILE", help="A run's checklists.json, edited or not.")
@options.scoring_options
@options.second_opinion_options
@options.machine_options
@click.option(
    "--shard", metavar="I/N", help="Score the Ith of N parts, counted from 1; see `merge`."
)
def command(dry_run: bool, **flags: Any) -> None:
    """Score the clips of a manifest, and rank the models."""
    from multiref_compass.evaluation.running import run_job
    from multiref_compass.protocols.multiref.options import prepare_evaluation

    prepared = prepare_evaluation(flags, dry=dry_run)
    if dry_run:
        print_preview(prepared)
    else:
        print_run(run_job(prepared))
