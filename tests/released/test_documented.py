"""The commands, flags and Python calls that the pages show are ones that the product takes."""

import ast
import doctest
import inspect
import re
import shlex

import click
import pytest

import multiref_compass
from multiref_compass.cli import main
from tests.workers import ROOT

PAGES = [
    *(ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md"))),
    ROOT / "tests/released/manual_2.md",  # what a release showed stays promised
]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(*languages):
    found = (block for page in PAGES for block in FENCED.findall(page.read_text()))
    return [text for language, text in found if language in languages]


def typed_commands():
    for block in blocks("sh", "console"):
        for name, value in re.findall(r'^(\w+)="(.*)"$', block, re.MULTILINE):
            block = block.replace(f"${name}", value)
        command = r"(?:^|^\$ |; do )multiref-compass ([^;>|#\n]*)"
        yield from re.findall(command, block.replace("\\\n", ""), re.MULTILINE)


def subcommand(words):
    command, context = main, click.Context(main)
    while isinstance(command, click.Group) and words:
        if (inner := command.get_command(context, words[0])) is None:
            break
        command, words = inner, words[1:]
    return command, words


def flags_of(command):
    flags = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        flags |= flags_of(command.get_command(context, name))
    return flags | {"--help"}


@pytest.mark.parametrize("typed", sorted({" ".join(line.split()) for line in typed_commands()}))
def test_example_command_is_parsed(typed):
    command, words = subcommand(shlex.split(typed.replace(" ... ", " ")))
    assert not isinstance(command, click.Group)
    values, left_over, _ = command.make_parser(click.Context(command)).parse_args(words)
    assert not left_over
    for option in command.params:
        if isinstance(option.type, click.Choice) and isinstance(values.get(option.name), str):
            option.type.convert(values[option.name], option, None)


def test_flag_that_a_page_names_exists():
    """A quotation that starts with a command holds that command's flags."""
    named, unknown = 0, set()
    for page in PAGES:
        for quoted in re.findall(r"`([^`\n]*--[^`\n]+)`", FENCED.sub("", page.read_text())):
            command, _ = subcommand(quoted.removeprefix("multiref-compass ").split())
            if command is not main or quoted.startswith("--"):
                flags = set(re.findall(r"(?<!\S)--[a-z][\w-]*\w(?![-\w*])", quoted))
                named += len(flags)
                unknown |= {f"{page.name}: {flag}" for flag in flags - flags_of(command)}
    assert named and not unknown


def test_example_call_fits_its_function():
    owners, called = (
        {"multiref_compass": multiref_compass, "scorer": multiref_compass.Scorer},
        set(),
    )
    for block in blocks("python"):
        source = "".join(each.source for each in doctest.DocTestParser().get_examples(block))
        for call in (n for n in ast.walk(ast.parse(source or block)) if isinstance(n, ast.Call)):
            owner, _, name = ast.unparse(call.func).rpartition(".")
            if owner in owners:
                arguments = [*[None] * (owner == "scorer"), *call.args]
                keywords = {keyword.arg: None for keyword in call.keywords}
                inspect.signature(getattr(owners[owner], name)).bind(*arguments, **keywords)
                called.add(name)
    assert called >= {"evaluate", "compare", "rank", "Scorer", "score", "summary"}
