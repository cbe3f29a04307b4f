"""Writes the table of docs/metrics.md from the catalogue and the profiles."""

import re
from pathlib import Path

from multiref_compass.catalogue.choosing import choose_backends
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.profiles import load_profile
from multiref_compass.settings import Settings

PAGE = Path(__file__).parents[1] / "docs/metrics.md"
PUBLISHED, PARITY = "published weights", "parity under synthetic weights"
CHECKED = {  # by tool, or by tool and profile
    "audiobox": PUBLISHED,
    "brisque": PUBLISHED,
    "dover": PARITY,
    "entity lite": PUBLISHED,
    "entity reference": "SigLIP and YuNet with published weights, the rest under synthetic ones",
    "judge": "against a local server",
    "speaker lite": PUBLISHED,
    "speaker reference": PARITY,
    "syncnet": PARITY,
    "whisper": PUBLISHED,
}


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
        checked = CHECKED.get(tool) or CHECKED.get(f"{tool} {profile}")
        if not checked:
            raise LookupError(f"say how {tool} was checked, in CHECKED of {__file__}")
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
