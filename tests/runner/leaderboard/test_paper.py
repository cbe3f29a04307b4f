import re
import shutil
import subprocess

import pytest

from metric_tools.media import read_image
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.leaderboard import write_tables
from multiref_compass.runs.contents import BIBLIOGRAPHY, METHODS, PAIRS
from tests.clips import flat, write_clip, write_picture
from tests.commands import run as command
from tests.conftest import unavailable
from tests.run_folders import write_large_run, write_run

METRIC = "source_correctness"
TABLE = "leaderboard.tex"
HOSTILE = ["a_b & 50% #1 {x} $y$", '[\\input{z}] ~^ <|> "q" `r` --', "可灵 Café ð"]
JUDGED = {
    "backend": "judge",
    "judge": "gemini:pro",
    "model_versions": ["pro-001", "pro-002"],
    "options": {"judge": "gemini:pro", "repeats": 3},
    "method_version": 2,
    "method_sha256": "a",
}
MEASURED = {
    "backend": "Audiobox",
    "weights": {"maker/box_1/model.bin": {"sha256": "0", "revision": "abc"}},
    "method_sha256": "feedbeef00",
}
PAPER = r"""\documentclass[%s]{article}\usepackage{booktabs,graphicx}
\begin{document}Before.\input{leaderboard}\input{leaderboard_pairs}\input{leaderboard_methods}
After.\end{document}"""


def written(folder, metrics, **more):
    write_tables(write_run(folder, metrics, **more))
    return {name: (folder / name).read_text() for name in (TABLE, PAIRS, METHODS, BIBLIOGRAPHY)}


def bold(text):
    return re.findall(r"\\mathbf\{(.*?)\}", text)


@pytest.mark.parametrize(
    ("models", "in_table", "in_pairs"),
    [
        ({"a": [2] * 40, "b": [4] * 40, "c": [1] * 40}, ["4.00"], ["-2.00", "+1.00", "+3.00"]),
        ({"a": [4, 5] * 20, "b": [5, 3.9] * 20, "c": [1] * 40}, [], ["+3.50", "+3.45"]),
        ({"a": [5] * 4, "b": [1] * 4}, [], []),
        ({"a": [5] * 40}, [], []),
        ({"a": [3] * 80, "b": [5] * 30 + ["output_missing"] * 50}, [], ["-2.00"]),
    ],
    ids=["a clear winner", "two at the top", "too few prompts", "no rival", "won by withholding"],
)
def test_only_what_the_tests_support_is_bold(tmp_path, models, in_table, in_pairs):
    texts = written(tmp_path, {METRIC: models})
    assert (bold(texts[TABLE]), bold(texts[PAIRS])) == (in_table, in_pairs)


def test_a_pairs_interval_turns_round_with_its_difference(tmp_path):
    ahead = written(tmp_path / "1", {METRIC: {"a": [5, 4] * 9, "b": [3, 3] * 9}})[PAIRS]
    behind = written(tmp_path / "2", {METRIC: {"b": [5, 4] * 9, "a": [3, 3] * 9}})[PAIRS]
    low, high = re.search(r"\+1\.50\}_\{(.*?)\}\^\{(.*?)\}", ahead).groups()
    assert f"{{-1.50}}_{{-{high}}}^{{-{low}}}" in behind


def test_groups_head_their_metrics_and_arrows_give_the_direction(tmp_path):
    rate = (
        catalogue().companions["word_error_rate"].model_dump(include={"paper_scale", "raw_better"})
    )
    metrics = {name: {"a": [4]} for name in ("visual_quality", METRIC, "word_error_rate")}
    text = written(tmp_path, metrics, info={"word_error_rate": rate})[TABLE]
    groups = re.findall(r"\\multicolumn\{(\d)\}\{c\}\{(.*?)\}", text)
    assert groups == [
        ("2", "Basic Quality"),
        ("1", "Audio-Video Consistency"),
        ("2", "Other Metrics"),
    ]
    assert re.findall(r"\\(up|down)arrow", text) == ["up"] * 4 + ["down"]


def test_the_default_table_has_plain_means_and_no_empty_column_in_one_float(tmp_path):
    metrics = {METRIC: {"a": [4, 5]}, "detail_binding": {"a": ["not_covered"] * 2}}
    text = written(tmp_path / "small", metrics)[TABLE]
    assert "a & $4.50$ " in text and "Binding" not in text
    write_tables(write_large_run(tmp_path / "large", models=8, prompts=12))
    assert (tmp_path / "large" / TABLE).read_text().count(r"\begin{table*}") == 1


def test_a_user_chooses_the_columns_the_rows_and_the_board(tmp_path):
    scores = {"a": [1, 2], "b": [3, 4], "c": [5, 5]}
    metrics = {METRIC: scores, "detail_binding": scores | {"a": [2, 3]}, "visual_quality": scores}
    run, table = write_run(tmp_path / "run", metrics, boards=("x", "y")), tmp_path / "t.tex"
    words = ("table", run, "--output", table, "--metrics", f"{METRIC},detail_binding")
    command(*words, "--models", "b=B & co,a", "--board", "y")
    rows = re.findall(r"^(.*?) & \$(.*?)\$ & \$(.*?)\$ \\", table.read_text(), re.MULTILINE)
    assert rows == [(r"B \& co", "4.00", "4.00"), ("a", "2.00", "3.00")]
    assert "add --overwrite" in command(*words, status=2).output
    assert "no board 'z'" in command(*words, "--overwrite", "--board", "z", status=2).output
    command(*words, "--overwrite", "--intervals")
    assert "$1.50_{" in table.read_text()


def test_the_figure_has_the_references_and_then_each_models_frames(tmp_path):
    colours = {"a": (200, 0, 0), "猫": (0, 0, 200)}
    write_picture(tmp_path / "r.png", flat((0, 200, 0)))
    for model, colour in colours.items():
        write_clip(tmp_path / f"{model}.mp4", [flat(colour)] * 6)

    def sample(_, model):
        reference = [str(tmp_path / "r.png")]
        return {"video_path": str(tmp_path / f"{model}.mp4"), "reference_image_paths": reference}

    run = write_run(tmp_path / "run", {METRIC: {model: [3] for model in colours}}, sample=sample)
    words = ("figure", run, "p0", "--output", tmp_path / "wan2.6")
    assert "cannot set '猫'" in command(*words, status=2).output
    command(*words, "--models", "猫=Cat,a")
    sheet = read_image(str(tmp_path / "wan2.6.png"))
    middles = [len(sheet) * (2 * row + 1) // 6 for row in range(3)]
    assert [sheet[y, 400].argmax() for y in middles] == [1, 2, 0]
    assert (tmp_path / "wan2.6.pdf").read_bytes().startswith(b"%PDF")


def test_methods_come_from_the_record(tmp_path):
    metrics = {
        METRIC: {"a": [[4, 5], [3, "error"]], "b": [[2, 2], [2, 2]]},
        "audio_quality": {"a": [[4, 5], [3, 3]], "b": [[2, 2], [2, 2]]},
        "visual_quality": dict.fromkeys("ab", [["not_covered"] * 2] * 2),
    }
    run = {"profile": "/home/me/mine.yaml", "seed": 7, "versions": {"multiref-compass": "9.9"}}
    texts = written(tmp_path, metrics, info={METRIC: JUDGED, "audio_quality": MEASURED}, **run)
    for fact in [
        "2 models on 2 prompts, with 2 seeds for each model and prompt (8 clips)",
        "multiref-compass 9.9",
        "its mine.yaml profile and the evaluation seed 7",
        "For source correctness (method version 2), we used the judge gemini:pro (served as "
        "pro-001 and pro-002; mean of 3 calls).",
        r"For audio quality (our own code, feedbeef), we used Audiobox~\cite{maker-box-1}.",
        "There is no score for visual quality.",
        r"75\% for source correctness, and it is full for the rest. Scoring failed in 1 case",
    ]:
        assert fact in texts[METHODS]
    cited = set(",".join(re.findall(r"\\cite\{(.*?)\}", texts[METHODS])).split(","))
    assert cited == set(re.findall(r"@misc\{(.*),", texts[BIBLIOGRAPHY])) and len(cited) == 3


def test_a_users_file_of_the_same_name_is_never_replaced(tmp_path):
    (write_run(tmp_path, {METRIC: {"a": [4]}}) / METHODS).write_text("Mine.")
    assert METHODS in command("report", tmp_path, "--test", "bounded", status=2).output
    assert (tmp_path / METHODS).read_text() == "Mine."


@pytest.fixture
def pdflatex():
    for program in ("pdflatex", "bibtex", "pdftotext"):
        shutil.which(program) or unavailable(f"{program} is not installed")

    def compiled(path):
        """Its text. Nothing may stick out of the page, or be left out."""
        flags = "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"
        done = subprocess.run(["pdflatex", *flags, path.name], cwd=path.parent, capture_output=True)
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log[-2000:]
        assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*", log)
        return subprocess.check_output(
            ["pdftotext", "-layout", path.with_suffix(".pdf"), "-"], text=True
        )

    return compiled


@pytest.mark.tools
@pytest.mark.parametrize("models", [1, 8, 24, 45])
def test_tables_compile_by_themselves_and_fit_a_paper(pdflatex, tmp_path, models):
    write_tables(write_large_run(tmp_path, models, prompts=12))
    assert f"model-{models - 1}" in pdflatex(tmp_path / TABLE)
    assert ("model-6 vs. model-7" in pdflatex(tmp_path / PAIRS)) == (1 < models <= 30)
    for layout in ("onecolumn", "twocolumn"):
        (tmp_path / "paper.tex").write_text(PAPER % layout)
        text = pdflatex(tmp_path / "paper.tex")
        assert all(part in text for part in ("Before.", "Instruction Following", "After."))


@pytest.mark.tools
def test_names_stay_text_and_every_citation_is_found(pdflatex, tmp_path):
    name = HOSTILE[1]
    info = MEASURED | {"backend": name, "weights": {"我/a}b/c": {"sha256": "0"}}}
    models = {model: [3, 4] for model in HOSTILE}
    written(tmp_path, {"%my_metric": models}, info={"%my_metric": info}, caveat=name)
    for table in (TABLE, PAIRS):
        text = pdflatex(tmp_path / table)
        assert all(
            p in text for p in ("& 50% #1 {x} $y$", "[\\input{z}]", "--", "[U+53EF][U+7075]")
        )
    pdflatex(tmp_path / METHODS)
    said = subprocess.check_output(
        ["bibtex", METHODS.removesuffix(".tex")], cwd=tmp_path, text=True
    )
    assert "Warning" not in said
    pdflatex(tmp_path / METHODS)
    text = pdflatex(tmp_path / METHODS)
    assert "Model weights" in text and "[?" not in text
