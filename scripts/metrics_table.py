"""Writes the table of docs/metrics.md from the catalogue, the profiles and each tool.toml."""

import re
from pathlib import Path

from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.settings import Settings

PAGE = Path(__file__).parents[1] / "docs/metrics.md"


def cells(profile):
    settings = Settings.without_run(profile=profile, variables={})
    backends = choose_backends(catalogue().metrics, load_profile(profile), settings)
    for name in catalogue().metrics:
        backend = backends[name]
        if backend.program is None:
            yield "needs a `--judge`" if backend.metric.judge else "not covered"
            continue
        tool = backend.program.name
        label = backend.judge or backend.label
        checked = backend.program.spec.checked
        checked = checked.get(profile) if isinstance(checked, dict) else checked
        if not checked:
            raise LookupError(f"say how {tool} was checked, under `checked` in its tool.toml")
        yield f"[{label}](backends/{tool}.md): {checked}"


def page():
    rows = [
        "| Metric | Group | Measures | `reference`, and how it was checked | `lite` "
        "| On the paper's scale |",
        "|---|---|---|---|---|---|",
    ]
    metrics = catalogue().metrics.items()
    for (name, metric), *backends in zip(metrics, cells("reference"), cells("lite"), strict=True):
        scale = f"`{metric.paper_scale}`" if metric.paper_scale else "none"
        group = metric.group.replace("_", " ")
        rows.append(f"| `{name}` | {group} | {metric.summary} | {' | '.join(backends)} | {scale} |")
    table = "\n".join(["<!-- table -->", *rows, "<!-- end -->"])
    return re.sub(r"<!-- table -->.*<!-- end -->", lambda _: table, PAGE.read_text(), flags=re.S)


if __name__ == "__main__":
    PAGE.write_text(page())
