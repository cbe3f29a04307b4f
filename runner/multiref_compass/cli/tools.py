import sys
from pathlib import Path
from typing import Any

import click

from multiref_compass.cli import options
from multiref_compass.cli.printing import print_columns
from multiref_compass.errors import ExitStatus, InputError


@click.group("tools", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List, build, fetch, call or export the tools."""
    if context.invoked_subcommand is None:
        context.invoke(list_tools)


@command.command("list")
def list_tools() -> None:
    """List the tools and what they need."""
    from multiref_compass.backends.programs import tool, tool_names

    specs = {name: tool(name).spec for name in tool_names()}
    rows = [(name, f"{spec.memory_gb:g} GB", spec.summary) for name, spec in specs.items()]
    print_columns([("tool", "memory", "what it runs"), *rows])


@command.command()
@click.argument("names", nargs=-1)
@options.profile_option
@options.judge_option
@options.runtime_option
def build(names: tuple[str, ...], **flags: Any) -> None:
    """Build the named tools, or those of --profile, or all of them."""
    from multiref_compass.backends.programs import tool, tool_names
    from multiref_compass.runtimes import choose_runtime
    from multiref_compass.settings import Settings
    from multiref_compass.setup import installing

    settings = Settings.without_run(**flags)
    tools = [tool(name) for name in names or tool_names()]
    if flags["profile"] and not names:
        tools = installing.tools_of(installing.profile_backends(settings))
    for built, identifier in installing.build(tools, choose_runtime(settings.runtime)):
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
    from multiref_compass.runtimes import choose_runtime
    from multiref_compass.settings import Settings
    from multiref_compass.setup import calling

    settings = Settings.without_run(**flags)
    requests = list(messages(sys.stdin.buffer))
    for number, request in enumerate(requests, 1):
        if isinstance(request, Malformed):
            raise InputError(f"request {number} is {request.cause}")
    status = ExitStatus.DONE
    runtime = choose_runtime(settings.runtime)
    for response in calling.call(name, requests, runtime, settings.model_cache):
        click.echo(response.model_dump_json(exclude_none=True))
        status = ExitStatus.ERROR_ROWS if response.status == "error" else status
    sys.exit(status)


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@options.profile_option
@options.judge_option
@options.metrics_option
@click.option("--runtime", type=click.Choice(["docker", "apptainer"]), default="docker")
@options.model_cache_option
def export(folder: Path, **flags: Any) -> None:
    """Write a profile's images and weights to a folder, for a machine with no network."""
    from multiref_compass.settings import Settings
    from multiref_compass.setup.exporting import DOCKER_ARCHIVE
    from multiref_compass.setup.exporting import export as export_profile

    export_profile(Settings.without_run(**flags), folder)
    click.echo("Copy the folder over, and set MULTIREF_COMPASS_CACHE_ROOT to it.")
    if flags["runtime"] == "docker":
        click.echo(f"Then run: docker load --input {DOCKER_ARCHIVE}")
