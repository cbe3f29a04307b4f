import sys
from pathlib import Path
from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import describe_usage
from multiref_compass.errors import ExitStatus

_PATH = click.Path(path_type=Path, readable=False)


@click.command("score", short_help="Score a few clips, with no manifest.")
@click.argument("clips", metavar="CLIP_OR_FOLDER...", nargs=-1, required=True, type=_PATH)
@click.option("--prompt", default="", metavar="TEXT", help="What the clips were made from.")
@click.option(
    "--reference-image", multiple=True, metavar="FILE", type=_PATH, help="May be repeated."
)
@click.option(
    "--reference-audio", multiple=True, metavar="FILE", type=_PATH, help="May be repeated."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each score's details.")
@options.metrics_option
@options.profile_option
@options.scoring_options
@options.machine_options
def command(
    clips: tuple[Path, ...],
    prompt: str,
    reference_image: tuple[Path, ...],
    reference_audio: tuple[Path, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Print the scores and reasons of these clips, and of the videos in these folders.

    All share the prompt and the references. No run folder is written. Exits with 1 if a score is
    missing because of an error.
    """
    from multiref_compass.manifest.outputs import rows_of_clips
    from multiref_compass.service.clip_text import clips_json, clips_text
    from multiref_compass.service.scorer import score_once

    rows = rows_of_clips(clips, prompt, reference_image, reference_audio)
    scores, usage = score_once(rows, flags)
    click.echo(clips_json(scores) if as_json else clips_text(scores))
    if usage.calls:
        click.echo(f"Judge: {describe_usage(usage)}.", err=True)
    sys.exit(ExitStatus.ERROR_ROWS if scores.has_errors else ExitStatus.DONE)
