"""`multiref-compass compare`, and the flags that `gate` and `power` share with it."""

import sys
from pathlib import Path
from typing import Any

import click

from multiref_compass.cli.options import PATH, TESTS, together


def _cleared(context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    from multiref_compass.gate.verdict_data import remove_verdict

    if path and not context.resilient_parsing:
        remove_verdict(path)
    return path


margin_option = click.option(
    "--margin",
    multiple=True,
    metavar="[METRIC=]DROP",
    help="The drop in a mean score (1-5) that you accept. May be repeated for single metrics.",
)
metrics_option = click.option(
    "--metrics", metavar="A,B", default="", help="Gate on these. Default: all the baseline's."
)
test_option = click.option(
    "--test",
    type=TESTS,
    default="bounded",
    help="t needs fewer prompts, but can miss rare failures. Default: bounded.",
)
_FILE = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
verdict_options = together(
    margin_option,
    click.option(
        "--floor",
        multiple=True,
        metavar="[METRIC=]SCORE",
        help="Fail if any clip scores under this (1-5), or is withheld. May be repeated.",
    ),
    click.option("--baseline-model", metavar="NAME", help="Needed if BASELINE has several models."),
    click.option(
        "--candidate-model",
        metavar="NAME",
        help="Needed if the candidate's rows have several models.",
    ),
    metrics_option,
    click.option(
        "--allow-errors",
        type=click.IntRange(min=0),
        default=0,
        metavar="N",
        help="Up to N error rows a metric count as the worst case, and do not forbid a pass.",
    ),
    click.option(
        "--json", "json_file", type=_FILE, callback=_cleared, help="Also write the verdict as JSON."
    ),
    click.option(
        "--junit", "junit_file", type=_FILE, callback=_cleared, help="Also write it as JUnit XML."
    ),
)


@click.command("compare", short_help="Gate a candidate's run against a baseline's.")
@click.argument("baseline", type=PATH)
@click.argument("candidate", type=PATH)
@verdict_options
@test_option
def command(json_file: Path | None, junit_file: Path | None, **flags: Any) -> None:
    """Gate CANDIDATE against BASELINE, and print the verdict as Markdown. Each is a run folder,
    or a Scorer's saved table.

    Exits with 0 if no metric is worse by its margin and no clip is under a floor, 3 if one is,
    4 if the evidence cannot tell, and 2 if the runs were not scored in the same way.
    """
    from multiref_compass.gate.comparison import compare
    from multiref_compass.gate.junit import write_junit
    from multiref_compass.gate.verdict_data import write_comparison
    from multiref_compass.gate.verdict_text import comparison_markdown

    comparison = compare(**flags)
    click.echo(comparison_markdown(comparison), nl=False)
    if json_file:
        write_comparison(json_file, comparison)
    if junit_file:
        write_junit(junit_file, comparison)
    sys.exit(comparison.exit_status)
