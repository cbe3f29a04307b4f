"""Writes the table of method versions in docs/upgrading.md, from each tool.toml."""

import re
from pathlib import Path

from multiref_compass.catalogue.programs import tool, tool_names

PAGE = Path(__file__).parents[1] / "docs/upgrading.md"


def table() -> str:
    lines = ["| Tool | Task | Version | What changed |", "|---|---|---|---|"]
    for name in tool_names():
        spec = tool(name).spec
        for task, changes in spec.changes.items():
            said = " ".join(f"**{version}:** {change}" for version, change in changes.items())
            lines.append(f"| `{name}` | `{task}` | {spec.methods[task]} | {said} |")
    return "\n".join(lines)


def page() -> str:
    between = r"(?s)(?<=<!-- table -->\n).*(?=<!-- end -->)"
    return re.sub(between, lambda _: table() + "\n", PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
