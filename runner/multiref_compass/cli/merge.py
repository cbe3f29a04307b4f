from pathlib import Path

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_run


@click.command("merge")
@click.argument("shards", nargs=-1, required=True, type=options.PATH)
@click.option("--output", metavar="DIR", required=True, type=options.PATH)
@options.overwrite_option
def command(shards: tuple[Path, ...], output: Path, overwrite: bool | None) -> None:
    """Join the run folders of --shard into one."""
    from multiref_compass.evaluation.merging import merge_shards

    print_run(merge_shards(shards, output, overwrite=bool(overwrite)))
