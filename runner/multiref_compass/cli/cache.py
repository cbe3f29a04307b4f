import re
from pathlib import Path

import click

from multiref_compass.cli.printing import print_columns
from multiref_compass.errors import InputError

_UNITS = {"": 1, "B": 1, "KB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}

_folder_option = click.option(
    "--result-cache",
    metavar="DIR",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="Only this one, in place of the whole cache folder.",
)


def size(text: str) -> int:
    """A flag's type. A bare number might be meant as gigabytes, so only 0 needs no unit."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([KMGT]?B)|0", text.upper())
    if not found:
        raise ValueError(f"'{text}' is no size; write one like 500MB or 2GB")
    return round(float(found[1] or 0) * _UNITS[found[2] or ""])


@click.group("cache", invoke_without_command=True, short_help="Show or prune the cache.")
@_folder_option
@click.pass_context
def command(context: click.Context, result_cache: Path | None) -> None:
    """Show what the cache holds, or prune it."""
    from multiref_compass.planning import pruning

    if context.invoked_subcommand:
        context.obj = result_cache
        return
    found = [(p.name, p.folder, pruning.size_of(p)) for p in pruning.all_parts(result_cache)]
    kept = {} if result_cache else pruning.installed()
    found += [(name, folder, pruning.size_of_folder(folder)) for name, folder in kept.items()]
    rows = [(name, _shown(s.bytes), f"{s.files:,}", path) for name, path, s in found if s.files]
    in_all = ("in all", _shown(sum(s.bytes for *_, s in found)), "", "")
    print_columns([("part", "size", "files", "folder"), *rows, in_all])


@command.command()
@click.option("--max-size", required=True, type=size, metavar="SIZE", help="Such as 2GB, or 0.")
@click.option(
    "--judge-replies",
    is_flag=True,
    help="Count these too, and delete them last. They were paid for.",
)
@click.option("--dry-run", is_flag=True, help="Say what would go, and stop.")
@_folder_option
@click.pass_obj
def prune(
    named: Path | None, max_size: int, judge_replies: bool, dry_run: bool, result_cache: Path | None
) -> None:
    """Delete what was used least recently, until what can be made again fits this size.

    Weights, environments and files that we did not write always stay.
    """
    from multiref_compass.planning import pruning

    parts = pruning.all_parts(result_cache or named)
    chosen = [part for part in parts if judge_replies or not part.is_paid]
    gone, left = pruning.prune(chosen, max_size, dry=dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} {gone.files:,} files, {_shown(gone.bytes)}, leaving {_shown(left.bytes)}.")
    if replies := sum(pruning.size_of(part).bytes for part in parts if part not in chosen):
        click.echo(
            f"Judge replies take {_shown(replies)} more, and only --judge-replies prunes them."
        )
    if left.bytes > max_size:
        raise InputError("some files could not be deleted; check who owns the cache")


def _shown(count: int) -> str:
    unit = max((u for u in _UNITS if u and _UNITS[u] <= max(count, 1)), key=_UNITS.__getitem__)
    return f"{count} B" if unit == "B" else f"{count / _UNITS[unit]:.1f} {unit}"
