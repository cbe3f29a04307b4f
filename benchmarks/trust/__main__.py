"""Remakes the table of trust in docs/evidence.md: python -m benchmarks.trust [TOOL ...].

Each module beside this one measures the rows of one tool. With tools named, only their rows are
replaced.
"""

import importlib
import re
import sys
from dataclasses import astuple
from pathlib import Path

from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.catalogue.programs import tool_names
from tests.workers import ROOT

PAGE = ROOT / "docs/evidence.md"
HEADER = (
    "| Metric | Back end | Labels | Figure | The raters with each other |\n|---|---|---|---|---|\n"
)
TABLE = re.compile(r"(?<=<!-- trust -->\n).*?(?=<!-- end -->)", re.DOTALL)
MEASURED = [name for name in tool_names() if Path(__file__).with_name(f"{name}.py").exists()]


def measured_lines(tool):
    for row in importlib.import_module(f"benchmarks.trust.{tool}").rows():
        metric, *cells = astuple(row)
        line = f"| `{metric.strip('`')}` | {' | '.join(cells)} |\n"
        print(line, end="", flush=True)
        yield line


def main(tools):
    if unknown := set(tools).difference(MEASURED):
        sys.exit(f"no evidence is measured for {min(unknown)}; name any of {', '.join(MEASURED)}")
    new = [line for tool in tools for line in measured_lines(tool)]
    page, order = PAGE.read_text(), [*catalogue().metrics, *catalogue().companions]
    old = TABLE.search(page)[0].splitlines(keepends=True)[2:]
    kept = [line for line in old if not any(f"backends/{tool}.md" in line for tool in tools)]
    lines = sorted(kept + new, key=lambda line: order.index(line.split("`")[1]))
    PAGE.write_text(TABLE.sub(lambda _: HEADER + "".join(lines), page))


if __name__ == "__main__":
    main(sys.argv[1:] or MEASURED)
