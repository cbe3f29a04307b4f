import re
from functools import cache

import pytest

from metric_tools.contract import Code
from multiref_compass.catalogue.programs import tool_names
from multiref_compass.manifest.sample import COLUMNS
from scripts import reference
from tests.commands import records, run
from tests.workers import ROOT

MOST_WORDS = 25_000
MANUAL = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SOURCE = ("runner", "metric_tools", "manifests", "compose", "scripts", "benchmarks", "tests")
SOURCE_SUFFIXES = (".py", ".yaml", ".toml", ".js", ".html", ".sh", ".sbatch")


def links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


@cache
def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose.lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings}


def exists(target, anchor):
    return target.exists() and (not anchor or anchor in anchors(target))


def test_manual_is_short_enough_to_read():
    assert sum(len(page.read_text().split()) for page in MANUAL) < MOST_WORDS


@pytest.mark.parametrize("name", reference.PARTS)
def test_generated_part_is_current(name):
    written = (ROOT / "docs" / name).read_text()
    assert written == reference.page(name), "run python -m scripts.reference"


def test_generated_part_leaves_its_neighbours_alone():
    page = "<!-- a -->\nold\n<!-- end -->\nprose\n<!-- b -->\nkept\n<!-- end -->\n"
    assert reference.with_part(page, "a", r"new \1") == page.replace("old", r"new \1")


@pytest.mark.parametrize(("name", "terms"), [("manifest.md", COLUMNS), ("running.md", list(Code))])
def test_page_explains_every_column_or_code(name, terms):
    page = (ROOT / "docs" / name).read_text()
    assert [term for term in terms if f"`{term}`" not in page] == []


def test_every_tool_has_a_page():
    assert {page.stem for page in ROOT.glob("docs/backends/*.md")} == set(tool_names())


def test_links_lead_to_files_and_headings():
    pages = [*MANUAL, ROOT / "CHANGELOG.md"]
    assert [(page.name, *link) for page in pages for link in links(page) if not exists(*link)] == []


def test_every_page_is_linked_from_another():
    linked = {target for page in MANUAL for target, _ in links(page) if target != page}
    assert [page.name for page in MANUAL[1:] if page not in linked] == []


def test_pages_that_the_source_names_exist():
    files = (path for folder in SOURCE for path in (ROOT / folder).rglob("*"))
    named = {
        (path.name, *found)
        for path in files
        if path.suffix in SOURCE_SUFFIXES
        for found in re.findall(r"\b(docs/[\w/]+\.md)#?([\w-]*)", path.read_text())
    }
    assert named
    assert [(file, page) for file, page, anchor in named if not exists(ROOT / page, anchor)] == []


def test_guide_to_adding_a_metric_works(tmp_path):
    guide = (ROOT / "docs/contract.md").read_text()
    for language, name in (("python", "size.py"), ("yaml", "mine.yaml")):
        (tmp_path / name).write_text(re.search(f"```{language}\n(.*?)```", guide, re.DOTALL)[1])
    run(
        *("evaluate", "--input", ROOT / "examples/demo.csv", "--metrics", "file_size"),
        *("--profile", tmp_path / "mine.yaml", "--output", tmp_path / "run"),
        *("--result-cache", tmp_path / "cache"),
    )
    first = records(tmp_path / "run")[0]
    clip = ROOT / "examples/media/faithful/demo_board1_001.mp4"
    assert (first["backend"], first["raw_score"]) == ("Size", clip.stat().st_size / 1e6)
