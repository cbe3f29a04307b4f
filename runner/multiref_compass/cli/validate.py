import sys
from pathlib import Path

import click

from multiref_compass.errors import ExitStatus


@click.command("validate")
@click.option("--input", "manifest", metavar="FILE", required=True, type=click.Path(path_type=Path))
def command(manifest: Path) -> None:
    """Check a manifest, and open every file that it names.

    Exits with 1 if a file would give error rows, and with 2 if `evaluate` would refuse.
    """
    from multiref_compass.manifest.validation import validate

    validation = validate(manifest)
    for warning in validation.warnings:
        click.echo(f"warning: {warning}")
    for fault in validation.faults:
        click.echo(f"error: {fault}")
    click.echo(validation.summary)
    sys.exit(ExitStatus.ERROR_ROWS if validation.faults else ExitStatus.DONE)
