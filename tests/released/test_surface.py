"""surface.txt lists what users may rely on. Lines are added on purpose, and never removed."""

import inspect
from pathlib import Path

import click

import multiref_compass
from metric_tools import contract
from multiref_compass.catalogue import profiles
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.cli import main


def commands(command, path):
    yield from (f"{path} {name}" for option in command.params for name in flags(option))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield f"{path} {name}"
            yield from commands(command.get_command(context, name), f"{path} {name}")


def flags(option):
    is_flag = isinstance(option, click.Option)
    return [*option.opts, *option.secondary_opts] if is_flag else [option.name.upper()]


def parameters():
    scorer = multiref_compass.Scorer
    methods = [method for name, method in vars(scorer).items() if not name.startswith("_")]
    functions = (multiref_compass.evaluate, multiref_compass.compare, multiref_compass.rank)
    for function in (*functions, scorer, *filter(callable, methods)):
        names = inspect.signature(function).parameters
        yield from (f"python {function.__qualname__}({name})" for name in names)


def surface():
    yield from commands(main, "multiref-compass")
    yield from (f"python {name}" for name in multiref_compass.__all__)
    yield from parameters()
    yield from (f"python Evaluation.{n}" for n in multiref_compass.Evaluation.__annotations__)
    for name in ("Request", "Sample", "Options", "Response", "Usage", "Artifact", "Description"):
        yield from (f"contract {name}.{field}" for field in getattr(contract, name).model_fields)
    yield from (f"contract code {code}" for code in contract.Code)
    for model in (profiles.Profile, profiles.Choice):
        yield from (f"profile {model.__name__}.{field}" for field in model.model_fields)
    for name, metric in (catalogue().metrics | catalogue().companions | catalogue().steps).items():
        yield f"task {name}"
        yield from (f"task {name} column {column}" for column in (*metric.columns, *metric.notes))


def test_public_surface_is_the_listed_one():
    listed = Path(__file__).with_name("surface.txt").read_text().splitlines()
    assert sorted(surface()) == sorted(listed)
