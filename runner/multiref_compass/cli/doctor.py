import sys
from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_columns
from multiref_compass.errors import ExitStatus


@click.command("doctor")
@options.profile_option
@options.metrics_option
@options.judge_service_options
@options.judge_material_options
@click.option("--live", is_flag=True, help="Send each remote judge a small clip, for a few cents.")
@options.runtime_option
@options.gpus_option
@options.model_cache_option
def command(live: bool, **flags: Any) -> None:
    """Check that this machine can run a profile. Exits with 1 on a problem."""
    from multiref_compass.settings import Settings
    from multiref_compass.setup.doctor import examine

    settings = Settings.without_run(**flags)
    findings = list(examine(settings))
    print_columns(findings)
    if live:
        from multiref_compass.setup.live_check import check_live

        click.echo()
        of_judges = list(check_live(settings))
        print_columns(of_judges)
        findings += of_judges
    has_problem = any(finding.level == "problem" for finding in findings)
    sys.exit(ExitStatus.ERROR_ROWS if has_problem else ExitStatus.DONE)
