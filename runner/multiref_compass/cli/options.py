"""Flags that several commands share. Each sets the field of Settings with its name.

A flag that is left out is None, so that the defaults stand in one place: Settings.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import click

Command = TypeVar("Command", bound=Callable[..., Any])
Test = Literal["bounded", "t"]
TESTS = click.Choice(get_args(Test))
PATH = click.Path(path_type=Path)
MANIFEST = "The manifest: CSV, TSV, .xlsx, JSON, JSON Lines or Parquet."
RUNTIMES = click.Choice(["auto", "docker", "apptainer", "venv"])


def switch(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, is_flag=True, default=None, help=help)


def comma_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


profile_option = click.option(
    "--profile",
    metavar="NAME",
    help="reference, lite, or a YAML file. Default: reference; lite for all metrics with no key.",
)
metrics_option = click.option(
    "--metrics", metavar="LIST", help="Comma-separated names, `all` (the default) or `companions`."
)
runtime_option = click.option(
    "--runtime", type=RUNTIMES, help="auto (the default) takes Docker if it works, else venv."
)
gpus_option = click.option(
    "--gpus", metavar="LIST", help="Indices, all or none. Default: those that work."
)
model_cache_option = click.option("--model-cache", metavar="DIR", help="Where weights are kept.")
judge_option = click.option(
    "--judge",
    metavar="PROVIDER:MODEL",
    help="Such as gemini[:MODEL], gemini:PRO,FLASH, openai:MODEL or local[:MODEL]; or none.",
)

judge_service_options = together(
    judge_option,
    click.option("--judge-base-url", metavar="URL", help="A gateway or a self-hosted server."),
    click.option(
        "--judge-tier",
        type=click.Choice(["standard", "flex", "batch"]),
        help="flex and batch are slower, at about half the price. Default: standard.",
    ),
    click.option(
        "--judge-price",
        multiple=True,
        metavar="MODEL=IN,OUT",
        callback=lambda _context, _option, prices: prices or None,
        help="A model's price, in USD per million tokens. May be repeated.",
    ),
)

text_judge_options = together(
    judge_service_options,
    click.option("--judge-concurrency", type=int, help="Calls in flight at once. Default: 8."),
    click.option(
        "--max-cost", type=float, metavar="USD", help="Stop judging at this cost. Needed above $10."
    ),
    click.option(
        "--stop-wait",
        type=float,
        metavar="SECONDS",
        help="At a stop, abandon paid calls after this long. Default: let them end.",
    ),
)

judge_material_options = together(
    click.option(
        "--judge-hears/--judge-deaf",
        default=None,
        help="Whether the judge takes sound. By default only Gemini does.",
    ),
    click.option("--judge-max-images", type=int, help="The most pictures to send in one call."),
    click.option("--judge-fps", type=float, help="Frames a second that it is shown. Default: 4."),
)

judge_options = together(text_judge_options, judge_material_options)

second_opinion_options = together(
    click.option("--judge-repeats", type=int, help="Ask this many times, and report the spread."),
    switch("--rejudge", "Have a second pass audit doubtful verdicts."),
)

worker_options = together(
    click.option("--seed", type=int, help="Default: 0."),
    runtime_option,
    click.option(
        "--timeout", type=float, help="Seconds of silence that end a worker. Default: 1800."
    ),
    click.option("--result-cache", metavar="DIR", help="Where results are kept between runs."),
)

machine_options = together(
    worker_options,
    model_cache_option,
    gpus_option,
    click.option("--workers", type=int, help="The most local workers. Default: as many as fit."),
    click.option("--executor", type=click.Choice(["local", "ray"]), help="Default: local."),
    click.option("--ray-address", metavar="ADDRESS", help="Of a running cluster. Default: auto."),
)

scoring_options = together(
    click.option(
        "--voice-timbre-min-speech-sec", type=float, help="For protocol_score. Default: 2.5."
    ),
    switch(
        "--disable-stable-face-filter", "Score lip sync with no judge's check of the face first."
    ),
    switch("--disable-auto-paste", "Give entity fidelity with no paste penalty."),
    judge_options,
)

device_option = click.option(
    "--voice-timbre-device", type=click.Choice(["auto", "cpu", "cuda"]), help="Default: auto."
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what would run and its cost, and stop."
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    default="",
    help="Of the input table, if it is not Unicode: cp1252, gb18030, cp932 and so on.",
)
overwrite_option = switch("--overwrite", "Replace the output even if scores in it would be lost.")
