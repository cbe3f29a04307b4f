import sys
from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_columns
from multiref_compass.errors import ExitStatus


@click.command("doctor")
@options.profile_option
@options.metrics_option
@options.judge_option
@click.option("--judge-base-url", metavar="URL")
@options.runtime_option
@options.model_cache_option
def command(**flags: Any) -> None:
    """Check that this machine can run a profile. Exits with 1 on a problem."""
    from multiref_compass.settings import Settings
    from multiref_compass.setup.doctor import examine

    findings = list(examine(Settings.without_run(**flags)))
    print_columns([(finding.level, finding.subject, finding.text) for finding in findings])
    has_problem = any(finding.level == "problem" for finding in findings)
    sys.exit(ExitStatus.ERROR_ROWS if has_problem else ExitStatus.DONE)
