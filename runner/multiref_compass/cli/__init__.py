"""The command line. Each module parses, calls the library and prints.

A module imports the library inside its command, so that `--help` stays quick.
"""

import errno
import importlib
import os
import sys
import traceback
from contextlib import suppress
from typing import Any

import click

from multiref_compass.cli.signals import treat_as_interrupts
from multiref_compass.errors import ExitStatus, InputError, require_posix

COMMANDS = (
    *("evaluate", "score", "serve", "validate", "doctor", "manifest", "tools", "cache"),
    *("report", "compare", "gate", "power", "history", "rate", "agreement", "probe"),
    *("table", "figure", "merge", "vgif", "autobench"),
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
        """No failure may end with Python's or click's status 1, which a gate reads as done."""
        status = ExitStatus.BAD_INPUT
        try:
            require_posix()
            treat_as_interrupts()
            return super().invoke(ctx)
        except InputError as error:
            cause = str(error)
        except MemoryError:
            cause = "out of memory; allow more, or split the input: finished results are kept"
        except BrokenPipeError:  # as after `| head`
            for descriptor in (1, 2):  # or Python would fail again, as it flushes them
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            sys.exit(ExitStatus.BROKEN_PIPE)
        except OSError as error:
            cause = ": ".join(filter(None, [str(error.filename or ""), error.strerror]))
            cause = cause or str(error)
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                cause += "; free some space and run again: finished results are kept"
        except KeyboardInterrupt:
            sys.exit(ExitStatus.INTERRUPTED)
        except (SystemExit, click.UsageError, click.exceptions.Exit):
            raise
        except BaseException:  # a library's panic is no Exception
            with suppress(OSError):
                traceback.print_exc()
            cause = "this was not foreseen; please report it, with the lines above"
            status = ExitStatus.INTERNAL_ERROR
        with suppress(OSError):  # stderr may be on the disk that is full
            click.echo(f"error: {cause}", err=True)
        sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="multiref-compass")
def main() -> None:
    """Score generated audio-video, and rank the generators.

    Exit status: 0 done; 1 done with error rows; 2 bad usage or input; 3 regression,
    or a metric fooled; 4 too little evidence; 70 a fault of this program; 130 interrupted;
    141 the output's reader has gone.
    """
