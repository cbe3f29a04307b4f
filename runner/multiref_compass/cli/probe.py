import sys
from typing import TYPE_CHECKING, Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_preview, print_work
from multiref_compass.errors import InputError

if TYPE_CHECKING:
    from multiref_compass.probe.design import Draw
    from multiref_compass.probe.recipes.recipe import Recipe
    from multiref_compass.settings import Settings

DEFAULT_CLIPS = 6


@click.command("probe", short_help="Try to cheat the metrics with altered clips.")
@click.option("--input", metavar="FILE", required=True, help=options.MANIFEST)
@click.option("--output", metavar="DIR", required=True, help="For the copies and the findings.")
@click.option("--clips", type=click.IntRange(min=1), metavar="N", help="How many. Default: 6.")
@click.option("--rows", metavar="LIST", default="", help="Take these rows; the header is row 1.")
@click.option(
    "--changes",
    metavar="LIST",
    default="",
    help="Comma-separated names, or defects, cheats or controls. Default: all.",
)
@click.option(
    "--search",
    type=click.IntRange(min=1),
    metavar="N",
    help="Try N chains of edits, climbing towards each metric's best cheat.",
)
@click.option("--families", metavar="LIST", default="", help="Search only these. Default: all.")
@click.option("--skip-families", metavar="LIST", default="", help="Search all but these.")
@click.option("--recipe", metavar="TEXT", help="Try one chain of edits, as a search prints it.")
@options.encoding_option
@options.overwrite_option
@options.metrics_option
@click.option("--models", metavar="LIST", help="Draw clips only from these models.")
@click.option("--boards", metavar="LIST", help="Draw clips only from these boards.")
@options.profile_option
@options.dry_run_option
@options.device_option
@options.scoring_options
@options.second_opinion_options
@options.machine_options
def command(
    clips: int | None,
    rows: str,
    changes: str,
    search: int | None,
    recipe: str | None,
    families: str,
    skip_families: str,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Score altered copies of your clips, to see what each metric notices.

    Exits with 3 if a metric is fooled: a cheat raises a score, a control moves one by more than
    0.15, a defect is caught on under 90% of clips, or a search gains more than 0.25. Exits with 4
    if nothing could be measured.
    """
    from multiref_compass.probe.design import Draw
    from multiref_compass.probe.recipes.recipe import Recipe
    from multiref_compass.probe.search.design import chosen_families
    from multiref_compass.settings import Settings

    if bool(changes) + bool(search) + (recipe is not None) > 1:
        raise InputError("give only one of --changes, --search and --recipe")
    if (families or skip_families) and not search:
        raise InputError("--families and --skip-families need --search N")
    numbers = options.comma_list(rows)
    if not all(number.isdecimal() and len(number) < 10 for number in numbers):
        raise InputError(f"--rows takes the numbers of rows, such as 2,5, and not '{rows}'")
    draw = Draw(clips or len(numbers) or DEFAULT_CLIPS, set(map(int, numbers)))
    settings = Settings.parse(**flags)
    if work := search if recipe is None else Recipe.parse(recipe):
        chosen = chosen_families(options.comma_list(families), options.comma_list(skip_families))
        _search(settings, draw, chosen, work, dry_run)
    else:
        _probe(settings, draw, options.comma_list(changes), dry_run)


def _probe(settings: "Settings", draw: "Draw", changes: list[str], dry_run: bool) -> None:
    from multiref_compass.evaluation.default_judges import with_folders_judges
    from multiref_compass.probe.design import design_probe
    from multiref_compass.probe.folder import PROBE, RUN
    from multiref_compass.probe.running import rehearsal, run_probe
    from multiref_compass.probe.tables import terminal_table

    settings = with_folders_judges(settings, settings.output / RUN)
    design = design_probe(settings, draw, changes, dry=dry_run)
    if dry_run:
        lacking = sum(not copy.path.is_file() for copy in design.copies)
        click.echo(
            f"Clips: {len(design.samples)}; copies: {len(design.copies)}; to make: {lacking}.\n"
        )
        print_preview(rehearsal(design))
        return
    results = run_probe(design)
    click.echo(f"\n{terminal_table(results)}\n\n{results.conclusion}")
    print_work(results.config.work)
    click.echo(f"Page: {design.folder / PROBE.page}")
    sys.exit(results.exit_status)


def _search(
    settings: "Settings", draw: "Draw", families: list[str], work: "int | Recipe", dry_run: bool
) -> None:
    from multiref_compass.probe.folder import SEARCH
    from multiref_compass.probe.search.design import design_search
    from multiref_compass.probe.search.running import rehearsal, run_search
    from multiref_compass.probe.search.tables import terminal_text

    search = design_search(settings, draw, families, work, dry=dry_run)
    if dry_run:
        job = rehearsal(search)
        click.echo(
            f"Clips: {len(search.clips)}; chains: {search.count}; "
            f"copies to score: about {len(job.job.samples)}.\n"
        )
        print_preview(job)
        return
    findings = run_search(search)
    click.echo(f"\n{terminal_text(findings)}\n\n{findings.conclusion}")
    print_work(findings.work)
    click.echo(f"Page: {search.folder / SEARCH.page}")
    sys.exit(findings.exit_status)
