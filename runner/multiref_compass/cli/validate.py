import sys
from pathlib import Path

import click

from multiref_compass.cli import options
from multiref_compass.errors import ExitStatus


@click.command("validate")
@click.option(
    "--input", "manifest", metavar="FILE", required=True, type=options.PATH, help=options.MANIFEST
)
@click.option("--show-lines", is_flag=True, help="List each prompt's spoken lines and speakers.")
@options.encoding_option
def command(manifest: Path, show_lines: bool, encoding: str) -> None:
    """Check a manifest, and open every file that it names.

    Exits with 1 if a file would give error rows, and with 2 if `evaluate` would refuse.
    """
    from multiref_compass.manifest import spoken_lines
    from multiref_compass.manifest.reader import read_manifest
    from multiref_compass.manifest.validation import validate

    if show_lines:  # first, since the lines can be checked before any clip exists
        for line in spoken_lines.show_lines(read_manifest(manifest, encoding)):
            click.echo(line)
    validation = validate(manifest, encoding)
    for warning in validation.warnings:
        click.echo(f"warning: {warning}")
    for fault in validation.faults:
        click.echo(f"error: {fault}")
    click.echo(validation.summary)
    sys.exit(ExitStatus.ERROR_ROWS if validation.faults else ExitStatus.DONE)
