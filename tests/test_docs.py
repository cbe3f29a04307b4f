import re
import tomllib

from scripts import methods_table, metrics_table
from tests.commands import records, run
from tests.workers import ROOT


def test_table_of_metrics_is_the_catalogues():
    assert metrics_table.PAGE.read_text() == metrics_table.page(), "run scripts/metrics_table.py"


def test_table_of_method_versions_is_the_tools():
    assert methods_table.PAGE.read_text() == methods_table.page(), "run scripts/methods_table.py"


def test_architecture_lists_the_layers_that_the_linter_holds():
    page = (ROOT / "docs/architecture.md").read_text()
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    [layers] = [c["layers"] for c in contracts["contracts"] if c["name"] == "The runner's layers"]
    rows = re.findall(r"^\| (`.*?) \|", page.split("## The runner")[1].split("##")[0], re.MULTILINE)
    assert [" | ".join(re.findall(r"`(\w+)", row)) for row in rows] == layers[1:]


def test_links_lead_to_files_and_headings():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")):
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"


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
