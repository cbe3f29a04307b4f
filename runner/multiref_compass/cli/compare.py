"""`multiref-compass compare`"""

import sys
from pathlib import Path

import click

from multiref_compass.errors import ExitStatus


@click.command("compare", short_help="Gate a candidate against a baseline.")
@click.argument("baseline", type=click.Path(path_type=Path))
@click.argument("candidate", type=click.Path(path_type=Path))
@click.option(
    "--margin", type=float, required=True, help="The drop in a mean score (1-5) that you accept."
)
@click.option("--baseline-model", metavar="NAME", help="Needed if BASELINE has several models.")
@click.option("--candidate-model", metavar="NAME", help="Needed if CANDIDATE has several models.")
@click.option(
    "--metrics", metavar="A,B", default="", help="Gate on these. [default: all the baseline's]"
)
def command(
    baseline: Path,
    candidate: Path,
    margin: float,
    baseline_model: str | None,
    candidate_model: str | None,
    metrics: str,
) -> None:
    """Gate the run CANDIDATE against the run BASELINE, and print the verdict as Markdown.

    Exits with 0 if no metric is worse by the margin, 3 if one is, 4 if the evidence cannot tell,
    and 2 if the runs were not scored in the same way.
    """
    from multiref_compass.ranking.comparison import Verdict, compare
    from multiref_compass.tables.verdicts import comparison_markdown

    names = [name.strip() for name in metrics.split(",") if name.strip()]
    comparison = compare(
        baseline,
        candidate,
        margin,
        baseline_model=baseline_model,
        candidate_model=candidate_model,
        metrics=[] if names == ["all"] else names,
    )
    click.echo(comparison_markdown(comparison), nl=False)
    statuses = {
        Verdict.PASS: ExitStatus.DONE,
        Verdict.REGRESSION: ExitStatus.REGRESSION,
        Verdict.UNDECIDED: ExitStatus.TOO_LITTLE_EVIDENCE,
    }
    sys.exit(statuses[comparison.verdict])
