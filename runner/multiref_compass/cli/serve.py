from pathlib import Path
from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.cache import size


@click.command("serve", short_help="Serve the metrics as rewards, over HTTP.")
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1. Others need a token.")
@click.option("--port", default=8770, type=click.IntRange(0, 65535), help="Default: 8770.")
@click.option(
    "--allow-path",
    multiple=True,
    metavar="DIR",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="Let requests name files under this folder. May be repeated.",
)
@click.option("--max-body", default="512MB", type=size, metavar="SIZE", help="Default: 512MB.")
@click.option(
    "--max-queue", default=128, type=click.IntRange(1), metavar="CLIPS", help="Default: 128."
)
@click.option("--cache-limit", default="1GB", type=size, metavar="SIZE", help="Default: 1GB.")
@options.metrics_option
@options.profile_option
@options.device_option
@click.option("--checklists", metavar="FILE", help="A run's checklists.json, as you edited it.")
@options.scoring_options
@options.second_opinion_options
@options.machine_options
def command(**flags: Any) -> None:
    """Score the clips that trainers send, until it is stopped. /docs describes the routes.

    The token is read from MULTIREF_COMPASS_TOKEN. A paid judge needs --max-cost, which holds for
    as long as the service runs.
    """
    from multiref_compass.service.server.serving import service

    with service(**flags) as ready:
        click.echo(f"serving {', '.join(ready.rewards)} at {ready.url}", err=True)
        ready.run()
