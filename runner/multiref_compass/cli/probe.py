import sys
from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_preview, print_work


@click.command("probe")
@click.option("--input", metavar="FILE", required=True, help="The manifest: CSV, TSV or .xlsx.")
@click.option("--output", metavar="DIR", required=True, help="For the copies and the findings.")
@click.option(
    "--clips", type=click.IntRange(min=1), default=6, metavar="N", help="How many. Default: 6."
)
@click.option(
    "--changes",
    metavar="LIST",
    default="",
    help="Comma-separated names, or defects, cheats or controls. Default: all.",
)
@options.encoding_option
@options.overwrite_option
@options.metrics_option
@click.option("--models", metavar="LIST", help="Draw clips only from these models.")
@click.option("--boards", metavar="LIST", help="Draw clips only from these boards.")
@options.profile_option
@options.dry_run_option
@options.speech_option
@options.device_option
@options.face_filter_option
@options.auto_paste_option
@options.judge_options
@options.second_opinion_options
@options.machine_options
def command(clips: int, changes: str, dry_run: bool, **flags: Any) -> None:
    """Score altered copies of your clips, to see what each metric notices.

    Exits with 3 if a metric is fooled: a cheat raises a score, a control moves one by more than
    0.15, or a defect is caught on under 90% of clips. Exits with 4 if nothing could be measured.
    """
    from multiref_compass.evaluation.default_judges import with_folders_judges
    from multiref_compass.probe.design import design_probe
    from multiref_compass.probe.folder import PAGE, RUN
    from multiref_compass.probe.running import rehearsal, run_probe
    from multiref_compass.probe.tables import terminal_table
    from multiref_compass.settings import Settings

    settings = Settings.parse(**flags)
    settings = with_folders_judges(settings, settings.output / RUN)
    design = design_probe(settings, clips, options.comma_list(changes), dry=dry_run)
    if dry_run:
        lacking = sum(not copy.path.is_file() for copy in design.copies)
        click.echo(
            f"Clips: {len(design.clips)}; copies: {len(design.copies)}; to make: {lacking}.\n"
        )
        with rehearsal(design) as job:
            print_preview(job)
        return
    results = run_probe(design)
    click.echo(f"\n{terminal_table(results)}\n\n{results.conclusion}")
    print_work(results.config.work)
    click.echo(f"Page: {design.folder / PAGE}")
    sys.exit(results.exit_status)
