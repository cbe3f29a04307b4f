import re

from scripts import metrics_table
from tests.commands import records, run
from tests.workers import ROOT


def test_table_of_metrics_is_the_catalogues():
    assert metrics_table.PAGE.read_text() == metrics_table.page(), "run scripts/metrics_table.py"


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
