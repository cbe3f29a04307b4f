import ast

import pytest

from multiref_compass.catalogue.programs import tool, tool_names
from tests.workers import ROOT


def imported_files(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("metric_tools"):
            base = node.module.replace(".", "/")
            stems = [base, f"{base}/__init__", *(f"{base}/{name.name}" for name in node.names)]
            yield from (f"{stem}.py" for stem in stems if (ROOT / f"{stem}.py").exists())


@pytest.mark.parametrize("name", tool_names())
def test_tool_ships_all_that_it_imports(name):
    shipped = tool(name).sources
    sources = (source for path, source in shipped.items() if path.endswith(".py"))
    imported = {path for source in sources for path in imported_files(source)}
    assert "metric_tools/contract.py" in imported
    assert imported - shipped.keys() == set()


def test_only_the_judges_ship_rubrics():
    with_rubrics = [n for n in tool_names() if any("/rubrics/" in p for p in tool(n).sources)]
    assert with_rubrics == ["judge", "local_judge"]


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("images/*/Dockerfile")), ids=lambda p: p.parent.name
)
def test_dockerfile_for_a_build_by_hand_is_the_one_that_the_runner_builds(path):
    name = path.parent.name
    assert path.read_bytes() == tool(name).build_context[f"images/{name}/Dockerfile"]
