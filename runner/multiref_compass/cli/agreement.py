"""`multiref-compass agreement`"""

from pathlib import Path

import click


@click.command("agreement", short_help="Hold each metric against your own labels.")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--labels",
    type=click.Path(path_type=Path),
    required=True,
    help="A table of ratings (sample_id, model_name, rating) or of preferences (sample_id, "
    "model_a, model_b, winner), with optional columns metric and seed; or a second run's folder.",
)
def command(run: Path, labels: Path) -> None:
    """Print how well each metric of RUN agrees with your labels, or with another judge's run."""
    from multiref_compass.ranking.agreement import agreement
    from multiref_compass.tables.verdicts import agreement_markdown

    click.echo(agreement_markdown(agreement(run, labels)), nl=False)
