"""The command line. Each module parses, calls the library and prints.

A module imports the library inside its command, so that `--help` stays quick.
"""

import errno
import importlib
import signal
import sys
from typing import Any

import click

from multiref_compass.errors import ExitStatus, InputError

COMMANDS = (
    *("evaluate", "validate", "doctor", "manifest", "tools"),
    *("report", "compare", "agreement", "probe", "merge"),
    *("vgif", "autobench"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Slurm ends a job
        try:
            return super().invoke(ctx)
        except InputError as error:
            cause = str(error)
        except BrokenPipeError:
            raise  # click ends quietly, as after `| head`
        except OSError as error:
            cause = ": ".join(filter(None, [str(error.filename or ""), error.strerror]))
            cause = cause or str(error)
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                cause += "; free some space and run again: finished results are kept"
        except KeyboardInterrupt:
            sys.exit(ExitStatus.INTERRUPTED)
        click.echo(f"error: {cause}", err=True)
        sys.exit(ExitStatus.BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="multiref-compass")
def main() -> None:
    """Score generated audio-video, and rank the generators.

    Exit status: 0 done; 1 done with error rows; 2 bad usage or input; 3 regression,
    or a metric fooled; 4 too little evidence; 130 interrupted.
    """
