"""Writes the generated parts of the manual from the code: python -m scripts.reference.

A part lies between `<!-- NAME -->` and the next `<!-- end -->`.
"""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.metrics import Metric, catalogue
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.catalogue.programs import tool, tool_names
from multiref_compass.cli import main
from multiref_compass.probe.changes import CHANGES
from multiref_compass.probe.recipes.edits import EDITS
from multiref_compass.settings import Settings

ROOT = Path(__file__).parents[1]


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, name in pairs:
        groups.setdefault(key, []).append(name)
    return groups


def subcommands(group: click.Group, above: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command is not None
        if not isinstance(command, click.Group) or command.params:
            yield above + name, command
        if isinstance(command, click.Group):
            yield from subcommands(command, f"{above}{name} ")


def option_line(option: click.Option, context: click.Context) -> str:
    flag, _ = option.get_help_record(context) or ("", "")
    words = [f"- `{flag.replace(' RANGE', '')}`", option.help, "Required." * option.required]
    return " ".join(filter(None, words))


def commands() -> Iterator[str]:
    described: set[tuple[str, str | None]] = set()
    for name, command in subcommands(main):
        context = click.Context(command)
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        usage = " ".join([name, *(p.make_metavar(context) for p in arguments)]).strip()
        options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
        shared = [p.opts[0] for p in options if (p.opts[0], p.help) in described]
        described.update((p.opts[0], p.help) for p in options)
        blocks = [
            f"## `{usage}`",
            " ".join((command.help or "").split()),
            "\n".join(option_line(p, context) for p in options if p.opts[0] not in shared),
            f"As above: {quoted(shared)}." * bool(shared),
        ]
        yield from (f"{block}\n" for block in blocks if block)


def columns(metric: Metric) -> str:
    names = [*metric.columns, *metric.notes]
    return f" Columns: {quoted(names)}." if names else ""


def backend_links(profile: str) -> dict[str, str]:
    settings = Settings.without_run(profile=profile, variables={})
    backends = choose_backends(catalogue().metrics, load_profile(profile), settings)
    return {
        name: f"[{backend.judge or backend.label}](backends/{backend.program.name}.md)"
        for name, backend in backends.items()
        if backend.program
    }


def metrics() -> Iterator[str]:
    links = {profile: backend_links(profile) for profile in ("reference", "lite")}
    entries = catalogue().metrics
    for group, names in grouped((metric.group, name) for name, metric in entries.items()).items():
        yield from (f"## {group.replace('_', ' ').capitalize()}", "")
        for name in names:
            metric = entries[name]
            users = grouped((found[name], p) for p, found in links.items() if name in found)
            used = ", and ".join(
                link + f" in {quoted(profiles)}" * (len(profiles) < len(links))
                for link, profiles in users.items()
            )
            scale = f" Papers print `{metric.paper_scale}`." if metric.paper_scale else ""
            yield f"- **`{name}`**: {metric.summary}. It uses {used}.{scale}{columns(metric)}"
        yield ""


def companions() -> Iterator[str]:
    for name, companion in catalogue().companions.items():
        direction = " A lower raw figure is better." * (companion.raw_better == "lower")
        yield f"- **`{name}`**: {companion.summary}.{direction}{columns(companion)}"


def methods() -> Iterator[str]:
    for name in tool_names():
        raised = sorted((v, task) for task, v in tool(name).spec.methods.items() if v > 1)
        versions = grouped((str(version), task) for version, task in raised)
        if listed := "; ".join(f"{quoted(tasks)} at {v}" for v, tasks in versions.items()):
            yield f"- [{name}](../metric_tools/{name}/tool.toml): {listed}."


def checked() -> Iterator[str]:
    ways = []
    for name in tool_names():
        stated, link = tool(name).spec.checked, f"[{name}](backends/{name}.md)"
        if isinstance(stated, dict):
            ways += [(way, f"{link} in `{profile}`") for profile, way in stated.items()]
        elif stated:
            ways.append((stated, link))
    for way, links in grouped(ways).items():
        yield f"- {', '.join(links)}: {way}."


def edits() -> Iterator[str]:
    families = grouped((kind.family, name) for name, kind in EDITS.items() if kind.family)
    yield "; ".join(f"**{family}**: {quoted(names)}" for family, names in families.items()) + "."


def changes() -> Iterator[str]:
    for kind, names in grouped((change.kind, name) for name, change in CHANGES.items()).items():
        yield f"- **{kind}s**: {quoted(names)}."


def layers() -> Iterator[str]:
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    [found] = [c["layers"] for c in linter["contracts"] if c["name"] == "The runner's layers"]
    yield from ("```", *(layer.replace(" | ", ", ") for layer in found[1:]), "```")


PARTS: dict[str, list[Callable[[], Iterator[str]]]] = {
    "architecture.md": [layers],
    "commands.md": [commands],
    "companions.md": [companions],
    "evidence.md": [checked],
    "metrics.md": [metrics],
    "probe.md": [edits, changes],
    "upgrading.md": [methods],
}


def with_part(text: str, name: str, content: str) -> str:
    found = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
    if not found:
        raise LookupError(f"the page has no part marked <!-- {name} -->")
    return f"{text[: found.start(1)]}{content.strip()}\n{text[found.end(1) :]}"


def page(name: str) -> str:
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    for part in PARTS[name]:
        text = with_part(text, part.__name__, "\n".join(part()))
    return text


if __name__ == "__main__":
    for name in PARTS:
        (ROOT / "docs" / name).write_text(page(name), encoding="utf-8")
