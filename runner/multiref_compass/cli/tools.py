import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_columns
from multiref_compass.errors import ExitStatus, InputError

if TYPE_CHECKING:
    from multiref_compass.runtimes.stacks import Stack

STACKS = click.Choice(["cpu", "cuda"])


@click.group("tools", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List, build, fetch, call or export the tools."""
    if context.invoked_subcommand is None:
        context.invoke(list_tools)


@command.command("list")
def list_tools() -> None:
    """List the tools and what they need."""
    from multiref_compass.catalogue.programs import tool, tool_names

    specs = {name: tool(name).spec for name in tool_names()}
    rows = [(name, f"{spec.memory_gb:g} GB", spec.summary) for name, spec in specs.items()]
    print_columns([("tool", "memory", "what it runs"), *rows])


@command.command()
@click.argument("names", nargs=-1)
@options.profile_option
@options.judge_option
@options.runtime_option
@click.option("--stack", type=STACKS, help="Which torch. Default: the one for this machine.")
def build(names: tuple[str, ...], stack: "Stack | None", **flags: Any) -> None:
    """Build the named tools, or those of --profile, or all of them."""
    from multiref_compass.catalogue.programs import tool, tool_names
    from multiref_compass.settings import Settings
    from multiref_compass.setup import installing
    from multiref_compass.workers.machine import Machine

    settings = Settings.without_run(**flags)
    tools = [tool(name) for name in names or tool_names()]
    if flags["profile"] and not names:
        tools = installing.tools_of(installing.profile_backends(settings))
    machine = Machine(settings, stacks=[stack] if stack else [])
    for built, identifier in installing.build(tools, machine):
        click.echo(f"{built.name}: {identifier}")


@command.command()
@options.profile_option
@options.judge_option
@options.metrics_option
@options.model_cache_option
def fetch(**flags: Any) -> None:
    """Download the weights of a profile."""
    from multiref_compass.settings import Settings
    from multiref_compass.setup import installing

    settings = Settings.without_run(**flags)
    models = installing.weights_of(installing.profile_backends(settings))
    failures = installing.fetch(models, settings.model_cache)
    for failure in failures:
        click.echo(f"error: {failure}", err=True)
    sys.exit(ExitStatus.ERROR_ROWS if failures else ExitStatus.DONE)


@command.command()
@click.argument("name")
@options.runtime_option
@options.model_cache_option
def call(name: str, **flags: Any) -> None:
    """Send the JSON requests on stdin to one tool, and print its responses."""
    from metric_tools.serving.framing import Malformed, messages
    from multiref_compass.settings import Settings
    from multiref_compass.setup import calling

    settings = Settings.without_run(**flags)
    requests = list(messages(sys.stdin.buffer))
    for number, request in enumerate(requests, 1):
        if isinstance(request, Malformed):
            raise InputError(f"request {number} is {request.cause}")
    status = ExitStatus.DONE
    for response in calling.call(name, requests, settings):
        click.echo(response.model_dump_json(exclude_none=True))
        status = ExitStatus.ERROR_ROWS if response.status == "error" else status
    sys.exit(status)


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@options.profile_option
@options.judge_option
@options.metrics_option
@click.option("--runtime", type=click.Choice(["docker", "apptainer"]), default="docker")
@click.option(
    "--stack", type=STACKS, default="cuda", help="Default: cuda, which runs on a CPU too."
)
@options.model_cache_option
def export(folder: Path, stack: "Stack", **flags: Any) -> None:
    """Write a profile's images and weights to a folder, for a machine with no network."""
    from multiref_compass.settings import Settings
    from multiref_compass.setup import installing

    installing.export(Settings.without_run(**flags), folder, stack)
    click.echo("Copy the folder over, and set MULTIREF_COMPASS_CACHE_ROOT to it.")
    if flags["runtime"] == "docker":
        click.echo(f"Then run: docker load --input {installing.DOCKER_ARCHIVE}")
