from pathlib import Path

import click

from multiref_compass.cli import options
from multiref_compass.cli.options import PATH
from multiref_compass.errors import InputError


@click.command("manifest")
@click.option(
    "--samples",
    metavar="FILE",
    required=True,
    type=PATH,
    help="The prompts: a table, a JSON object of ids and texts, or a .txt file with one a line.",
)
@click.option(
    "--videos",
    metavar="[MODEL=]DIR",
    required=True,
    multiple=True,
    help="A model's folder of SAMPLE_ID.mp4, or a pattern such as 'clips/{id}/{model}.mp4'. "
    "Repeat it for each model. MODEL defaults to the folder's name.",
)
@click.option(
    "--references",
    metavar="PATTERN",
    type=PATH,
    help="Each prompt's reference pictures and voices, such as 'clips/{id}/*'.",
)
@click.option("--board", metavar="NAME", multiple=True, help="A board of the ids that start so.")
@click.option(
    "--not-entered", metavar="MODEL=BOARD", multiple=True, help="The model does not compete there."
)
@click.option("--no-sound", metavar="MODEL", multiple=True, help="The model makes no sound.")
@click.option(
    "--sound-given",
    metavar="BOARD",
    multiple=True,
    help="There, the reference sound is the track that a clip must keep.",
)
@click.option("--root", metavar="DIR", type=PATH, help="Where the records' paths start.")
@click.option("--output", metavar="FILE", required=True, type=PATH, help="The CSV to write.")
@options.encoding_option
def command(
    samples: Path,
    videos: tuple[str, ...],
    references: Path | None,
    board: tuple[str, ...],
    not_entered: tuple[str, ...],
    no_sound: tuple[str, ...],
    sound_given: tuple[str, ...],
    root: Path | None,
    output: Path,
    encoding: str,
) -> None:
    """Build a manifest from a list of prompts and folders of videos."""
    from multiref_compass.console import warn
    from multiref_compass.manifest.builder import (
        build_samples,
        model_folders,
        on_boards,
        with_entries,
        with_sound_given,
    )
    from multiref_compass.manifest.checks import check_samples
    from multiref_compass.manifest.reader import write_manifest

    if output.exists():
        raise InputError(f"{output} exists; remove it, or choose another --output")
    rows = build_samples(samples, root, model_folders(videos), encoding, references)
    rows = with_entries(on_boards(rows, board), not_entered, no_sound)
    rows = with_sound_given(rows, sound_given)
    for warning in check_samples(rows, output):
        warn(warning)
    write_manifest(output, rows)
    click.echo(f"{output}: {len(rows)} rows")
