"""What the commands that run a job print at their end."""

import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn

import click

from multiref_compass.console import aligned, warn
from multiref_compass.errors import ExitStatus, counted

if TYPE_CHECKING:
    from metric_tools.contract import Usage
    from multiref_compass.engine.job import Job
    from multiref_compass.engine.preparation import PreparedJob
    from multiref_compass.evaluation.finishing import Finished
    from multiref_compass.runs.record import Work

_CAUSES_SHOWN = 20


def print_columns(rows: Sequence[Sequence[object]]) -> None:
    click.echo(aligned(rows), nl=bool(rows))


def prepare_or_preview(job: "Job", dry_run: bool) -> "PreparedJob":
    """A dry run ends here, with its preview."""
    from multiref_compass.engine.preparation import prepare

    prepared = prepare(job, dry=dry_run)
    if dry_run:
        print_preview(prepared)
        sys.exit(ExitStatus.DONE)
    return prepared


def print_preview(prepared: "PreparedJob") -> None:
    from multiref_compass.catalogue.prices import total
    from multiref_compass.engine.preview import preview

    previews, quote = preview(prepared)
    header = ("metric or step", "back end", "tasks", "skipped", "to run", "calls", "cost")
    rows = [(p.name, p.backend, p.tasks, p.skipped, p.to_run, *_paid(p.usage)) for p in previews]
    print_columns([header, *rows])
    usage = total(p.usage for p in previews if p.usage)
    if usage.calls:
        click.echo(f"\nEstimate, before retries: about {describe_usage(usage)}.\n")
        by_judge = [(judge, *_paid(used)) for judge, used in quote.judges.items()]
        print_columns([("judge", "calls", "cost"), *by_judge])
        click.echo()
        by_tier = [(t.name, _dollars(t.cost_usd) if t.offered else "", t.time) for t in quote.tiers]
        print_columns([("--judge-tier", "cost", "time"), *by_tier])
        click.echo("\n".join(["", *quote.notes]))
    elif any(p.usage for p in previews):
        click.echo("\nNo call would be paid for.")
    if quote.in_jobs:
        click.echo(f"Calls that wait in batch jobs, and are paid for already: {quote.in_jobs}.")
    unpriced = {p.backend for p in previews if p.usage and p.usage.cost_usd is None}
    if unpriced:
        priced = sum(p.usage.cost_usd or 0 for p in previews if p.usage)
        click.echo(
            f"No price is known for {', '.join(sorted(unpriced))}; add --judge-price. "
            f"The other calls come to ${priced:.2f}."
        )
    for warning in quote.warnings:
        warn(warning)


def _paid(usage: "Usage | None") -> tuple[object, str]:
    return (usage.calls, _dollars(usage.cost_usd)) if usage else ("", "")


def _dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.2f}"


def print_run(run: "Finished") -> NoReturn:
    """Also exits, with the run's status."""
    from multiref_compass.leaderboard.terminal import COLUMNS, closing_table

    unscored = []
    for name, metric in run.standings.overall.metrics.items():
        if any(model.scored for model in metric.models.values()):
            click.echo(f"[done] {name} {run.folder / 'metrics' / name}")
        else:
            unscored.append(name)
    click.echo(f"\n{closing_table(run.standings)}\n")
    if not run.standings.models:
        click.echo("This run has no rows, as when there are more shards than prompts.")
    elif unscored:
        whose = "its" if len(unscored) == 1 else "each one's"
        said = f"Nothing was scored on {', '.join(unscored)}; {whose} per_sample.csv says why."
        click.echo(textwrap.fill(said, COLUMNS, subsequent_indent="  "))
    print_work(run.config.work, run.standings.clips)
    if run.error_rows:
        click.echo(f"Rows with an error: {run.error_rows}; per_sample.csv gives each one's reason.")
    if (report := run.folder / "report.html").exists():
        click.echo(f"Report: {report}")
    sys.exit(run.exit_status)


def print_work(work: "Work", clips: int = 0) -> None:
    """With `clips`, also what the judge took for each."""
    click.echo(
        f"Tasks run: {work.tasks_run}; from the cache: {work.tasks_cached}; "
        f"workers started: {work.workers_started}."
    )
    if calls := work.usage.calls:
        tokens = work.usage.input_tokens + work.usage.output_tokens
        each = clips and f" ({calls / clips:.1f} calls and {tokens / clips:,.0f} tokens a clip)"
        click.echo(f"Judge: {describe_usage(work.usage)}{each or ''}.")


def describe_usage(usage: "Usage") -> str:
    cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.2f}"
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    guessed = usage.estimated_calls
    marked = f", with an estimate for {guessed} that gave no token count" if guessed else ""
    return f"{counted(usage.calls, 'call')}, {tokens}, {cost}{marked}"


def print_ending(failures: Mapping[str, str], work: "Work", interrupted: bool) -> NoReturn:
    """For a command whose product is not a table. Also exits, with its status."""
    click.echo(f"Tasks run: {work.tasks_run}; from the cache: {work.tasks_cached}.")
    if work.usage.calls:
        click.echo(f"Used: {describe_usage(work.usage)}.")
    if failures:
        print_causes(f"Failed: {len(failures)}; run again to retry only these.", failures)
    if interrupted:
        sys.exit(ExitStatus.INTERRUPTED)
    sys.exit(ExitStatus.ERROR_ROWS if failures else ExitStatus.DONE)


def print_causes(heading: str, causes: Mapping[str, str]) -> None:
    from multiref_compass.leaderboard.markup import one_line

    names: dict[str, list[str]] = {}
    for name, cause in causes.items():
        names.setdefault(cause, []).append(name)
    click.echo(heading)
    for cause, (first, *more) in list(names.items())[:_CAUSES_SHOWN]:
        click.echo("  " + one_line(f"{first}{f' and {len(more)} more' if more else ''}: {cause}"))
