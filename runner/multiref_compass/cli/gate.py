import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from multiref_compass.cli import compare, options
from multiref_compass.cli.printing import describe_usage

if TYPE_CHECKING:
    from multiref_compass.gate.rounds import Gated

_TERMS = ("margin", "floor", "metrics", "test", "allow_errors", "order_seed")


@click.command("gate", short_help="Score a candidate only until its verdict is certain.")
@click.argument("baseline", type=options.PATH)
@click.option("--input", metavar="FILE", required=True, help="The candidate's manifest.")
@click.option("--output", metavar="DIR", required=True, help="The candidate's run folder.")
@options.encoding_option
@options.overwrite_option
@compare.verdict_options
@click.option("--order-seed", type=int, default=0, help="Shuffles the prompts. Default: 0.")
@click.option("--test", type=options.TESTS, default="bounded", hidden=True)
@click.option("--paste-per-sample", metavar="FILE", help="The candidate's, if BASELINE used any.")
@options.profile_option
@click.option("--checklists", metavar="FILE", help="Those that BASELINE, a table, was scored with.")
@options.scoring_options
@options.second_opinion_options
@options.machine_options
def command(baseline: Path, json_file: Path | None, junit_file: Path | None, **flags: Any) -> None:
    """Score a candidate's clips as BASELINE was scored, and stop once the verdict is certain.
    The verdict is printed as Markdown.

    A run folder gives the options that decide scores. For a Scorer's saved table, give them as
    flags: --profile, --judge and any others that the Scorer had.

    Exits with 0 if no metric is worse by its margin and no clip is under a floor, 3 if one is,
    4 if the evidence cannot tell, and 2 if the candidate cannot be scored in the same way.
    """
    from multiref_compass.gate.junit import write_junit
    from multiref_compass.gate.rounds import run_gate
    from multiref_compass.gate.terms import Terms
    from multiref_compass.gate.verdict_data import write_comparison
    from multiref_compass.gate.verdict_text import comparison_markdown

    terms = Terms(**{name: flags.pop(name) for name in _TERMS})
    gated = run_gate(baseline, terms, **flags)
    click.echo(f"{comparison_markdown(gated.comparison)}\n{_work(gated)}")
    click.echo(f"Report: {gated.run.folder / 'report.html'}", err=True)
    if gated.to_complete:
        click.echo(f"To score the rest:\n  {gated.to_complete}", err=True)
    if json_file:
        usages = {"used": gated.run.config.work.usage, "saved": gated.saved}
        costs = {name: {"calls": u.calls, "cost_usd": u.cost_usd} for name, u in usages.items()}
        write_comparison(json_file, gated.comparison, order_seed=terms.order_seed, **costs)
    if junit_file:
        write_junit(junit_file, gated.comparison)
    sys.exit(gated.comparison.exit_status)


def _work(gated: "Gated") -> str:
    work, saved = gated.run.config.work, gated.saved
    said = [f"Tasks run: {work.tasks_run}; from the cache: {work.tasks_cached}."]
    if work.usage.calls:
        said.append(f"Judge: {describe_usage(work.usage)}.")
    if gated.to_complete:
        calls = f", with an estimated {describe_usage(saved)}" if saved.calls else ""
        said.append(f"Saved by stopping early: {gated.tasks_saved} tasks{calls}.")
    return " ".join(said)
