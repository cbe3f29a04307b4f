import csv
import json
import re
import tracemalloc

import pytest
from wcwidth import wcswidth as width

from multiref_compass.errors import InputError
from multiref_compass.leaderboard import closing_table, write_tables
from multiref_compass.leaderboard.markup import markdown
from multiref_compass.leaderboard.paper.tex import latex
from multiref_compass.runs.grid import INDICATIVE
from multiref_compass.runs.remarks import INTERRUPTED
from tests.run_folders import write_large_run, write_run

METRIC = "audio_task_following"
EXAMPLE = {"d": [5, 5, 3], "b": [5, 3, "error"], "a": [4, "not_applicable"], "c": ["error"]}


def tabled(folder, metrics, **run):
    write_tables(write_run(folder, metrics, **run))
    return folder / "metrics" / next(iter(metrics))


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def header(path):
    return path.read_text().partition("\n")[0]


def tables(folder):
    files = [*folder.glob("leaderboard.*"), *folder.glob("metrics/*/*")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_counts_are_disjoint_ties_share_a_rank_and_unscored_models_stay(tmp_path):
    folder = tabled(tmp_path, {METRIC: EXAMPLE | {"a": [4, 4, "not_covered"]}})
    assert [[*row.values()][:6] for row in rows(folder / "model_summary.csv")] == [
        ["a", METRIC, "4.000000", "2", "0", "1"],
        ["b", METRIC, "4.000000", "2", "1", "0"],
        ["c", METRIC, "", "0", "1", "0"],
        ["d", METRIC, "4.333333", "3", "0", "0"],
    ]
    lines = (folder / "ranking.md").read_text().splitlines()
    assert lines[:2] == ["# Audio Task Following Ranking", ""]
    assert [line.split(" | ")[:6] for line in lines[2:8]] == [
        ["| Rank", "Model", "Mean Score", "Scored", "Failed", "Skipped"],
        ["| ---:", "---", "---:", "---:", "---:", "---:"],
        ["| 1", "d", "4.3333", "3", "0", "0"],
        ["| 2", "a", "4.0000", "2", "0", "1"],
        ["| 2", "b", "4.0000", "2", "1", "0"],
        ["| -", "c", "-", "0", "1", "0"],
    ]


def test_per_sample_has_each_row_in_order_with_its_cause(tmp_path):
    name = "temporal_order_following"  # it has no columns of its own
    path = tabled(tmp_path, {name: {"a": [4.25, "output_missing"], "b": [4]}}) / "per_sample.csv"
    by = "test-backend,gemini:test,"
    assert path.read_bytes().decode().split("\r\n")[1:] == [
        f"p0,a,/data/a/p0.mp4,{name},4.25,scored,,4.25,,,{by}",
        f"p0,b,/data/b/p0.mp4,{name},4.0,scored,,4.0,,,{by}",
        f"p1,a,/data/a/p1.mp4,{name},,skipped,Because of output_missing.,,,output_missing,{by}",
        "",
    ]


def test_the_originals_columns_come_first(tmp_path):
    cell = {"score": 1, "raw_score": -0.1, "details": {"ref_speech_sec": 2.5}}
    timbre = tabled(tmp_path / "1", {"voice_timbre_similarity": {"a": [cell]}})
    assert header(timbre / "per_sample.csv") == (
        "sample_id,model_name,video_path,metric_name,score,status,reason,raw_score,"
        "flags,gen_segments,gen_speech_sec,protocol_score,ref_segments,ref_speech_sec,"
        "board,code,backend,judge,caveat"
    )
    assert header(timbre / "model_summary.csv").startswith(
        "model_name,metric_name,mean_score,num_scored,num_failed,num_skipped,"
        "ref_speech_sec,gen_speech_sec,protocol_score,mean_raw_score,ci_low,ci_high,coverage"
    )
    assert rows(timbre / "model_summary.csv")[0]["ref_speech_sec"] == "2.500000"
    assert rows(timbre / "model_summary.csv")[0]["mean_raw_score"] == "-0.100000"


def test_a_category_is_averaged_over_the_rows_that_have_it(tmp_path):
    cells = [{"score": 4, "details": {"important_action": value}} for value in (5, 2, None)]
    folder = tabled(tmp_path, {"visual_task_following": {"a": cells}})
    assert [row["important_action"] for row in rows(folder / "per_sample.csv")] == ["5", "2", ""]
    [summary] = rows(folder / "model_summary.csv")
    assert (summary["important_action"], summary["other_detail"]) == ("3.500000", "")


def test_the_judges_spread_is_shown_once_any_row_has_it(tmp_path):
    folder = tabled(tmp_path, {METRIC: {"a": [4, {"score": 4, "details": {"judge_sd": 0.5}}]}})
    assert [row["judge_sd"] for row in rows(folder / "per_sample.csv")] == ["", "0.5"]
    assert rows(folder / "model_summary.csv")[0]["judge_sd"] == "0.500000"


def test_the_ranking_says_which_neighbours_cannot_be_told_apart(tmp_path):
    models = {"a": [5, 4] * 20, "b": [3, 2] * 20, "c": [2, 2.9] * 20}
    folder = tabled(tmp_path, {METRIC: models})
    text = (folder / "ranking.md").read_text()
    assert re.search(r"\| a \| b \| 40 \| 2.0000 \| .* \| better \|", text)
    assert re.search(r"\| b \| c \| 40 \| 0.0500 \| .* \| cannot be told apart \|", text)
    assert "Coverage differs" not in text
    pairs = json.loads((folder / "details.json").read_text())["pairs"]
    assert [pair["distinct"] for pair in pairs] == [True, True, False]


def test_a_rank_won_by_coverage_alone_is_exposed(tmp_path):
    models = {"picky": [5] * 40 + ["output_missing"] * 40, "honest": [4] * 80}
    text = (tabled(tmp_path, {METRIC: models}) / "ranking.md").read_text()
    assert "worse on the shared prompts" in text
    assert "| 1 | picky | 5.0000 |" in text.partition("Coverage differs")[2]
    assert f"{METRIC} ‡" in (tmp_path / "leaderboard.md").read_text()


def test_the_leaderboard_has_groups_boards_and_the_papers_scale(tmp_path):
    audio = [{"score": 5, "raw_score": 10}, {"score": 1, "raw_score": 1}]
    metrics = {"audio_quality": {"a": audio}, "anatomical_consistency": {"a": [4, 4]}}
    tabled(tmp_path, metrics, boards=("board1", "board2"))
    columns = ["board", "audio_quality", "group_basic_quality", "group_entity_fidelity"]
    assert [[row[c] for c in columns] for row in rows(tmp_path / "leaderboard.csv")] == [
        ["(all)", "3.000000", "3.500000", ""],
        ["board1", "5.000000", "4.500000", ""],
        ["board2", "1.000000", "2.500000", ""],
    ]
    text = (tmp_path / "leaderboard.md").read_text()
    assert "| **Basic Quality** | **2.50** (" in text.partition("## Board board2")[2]
    assert "| audio_quality | 5.5000 |" in text.partition("paper's scale")[2]
    assert "& $5.5000$" in (tmp_path / "leaderboard.tex").read_text()


def test_every_table_names_its_back_end_judge_and_caveats(tmp_path):
    run = {"caveat": "Not comparable.", "state": "interrupted"}
    write_run(tmp_path, {METRIC: EXAMPLE}, info={METRIC: {"indicative": True}}, **run)
    terminal = " ".join(closing_table(write_tables(tmp_path)).split())
    texts = {name: content.decode() for name, content in tables(tmp_path).items()}
    assert len(texts) == 7
    for name, text in (texts | {"terminal": terminal}).items():
        for fact in ["test-backend", "gemini:test", "Not comparable.", INTERRUPTED]:
            assert fact in text, name
        assert INDICATIVE in text or name == "leaderboard.csv", name
    assert rows(tmp_path / "leaderboard.csv")[0][f"{METRIC}_indicative"] == "True"


@pytest.mark.parametrize("indicative", [False, True])
def test_indicative_score_is_never_bold_ranked_or_called_better(tmp_path, indicative):
    models = {"a": [1, 2] * 20, "b": [5] * 39 + ["output_missing"]}
    folder = tabled(tmp_path, {METRIC: models}, info={METRIC: {"indicative": indicative}})
    marks = {"leaderboard.md": "**5.00**", "leaderboard.tex": r"\mathbf{5.00}"}
    marks[f"metrics/{METRIC}/ranking.md"] = "| better"
    assert {mark in (tmp_path / name).read_text() for name, mark in marks.items()} == {
        not indicative
    }
    _, best = rows(folder / "model_summary.csv")
    assert {best["rank"], best["shared_rank"]} == {"" if indicative else "1"}
    assert float(best["ci_low"]) < float(best["mean_score"]) == 5


def test_rows_that_an_interrupted_run_never_reached_are_errors(tmp_path):
    metrics = {METRIC: {"a": [4, 5]}, "audio_quality": {"a": [3, 3]}}
    results = write_run(tmp_path, metrics, state="interrupted") / "results.jsonl"
    results.write_text(results.read_text().splitlines()[0])
    assert [m.models["a"].failed for m in write_tables(tmp_path).overall.metrics.values()] == [2, 1]
    written = rows(tmp_path / "metrics" / METRIC / "per_sample.csv")
    assert [row["code"] for row in written] == ["", "interrupted"]


def test_tables_do_not_depend_on_when_where_or_at_what_cost(tmp_path):
    tabled(tmp_path / "1", {METRIC: {"a": [4]}})
    cell = {"score": 4.0, "usage": {"calls": 3}}
    info = {METRIC: {"devices": ["cuda"], "environments": ["sha256:1"]}}
    run = {"started": "later", "runtime": "docker", "work": {"tasks_run": 1}}
    tabled(tmp_path / "2", {METRIC: {"a": [cell]}}, info=info, **run)
    assert tables(tmp_path / "1") == tables(tmp_path / "2")


def test_paste_verdicts_get_a_table_and_no_rank(tmp_path):
    verdict = {"paste_penalty": 0.8, "paste_artifact_score": 3, "reason": "A halo."}
    steps = {"paste_artifact": {"a": [{"output": verdict}, "error"]}}
    folder = tabled(tmp_path, {"entity_fidelity": {"a": [3, "error"]}}, steps=steps)
    done, failed = rows(folder / "paste_artifact_per_sample.csv")
    columns = ["task_id", "error", "Paste Integration", "Paste Integration reason", "paste_penalty"]
    assert [done[c] for c in columns] == ["p0::a", "", "3", "A halo.", "0.8"]
    assert [failed[c] for c in columns] == ["p1::a", "Because of tool_failed.", "", "", ""]
    assert [path.name for path in folder.parent.iterdir()] == ["entity_fidelity"]


@pytest.mark.parametrize(
    ("name", "as_markdown", "as_latex"),
    [
        ("wan_2.6", "wan_2.6", r"wan\_2.6"),
        ("a|b\n# c", r"a\|b \# c", r"a\textbar{}b \# c"),
        ("<i>&", "&lt;i&gt;&amp;", r"\textless{}i\textgreater{}\&"),
        ("[x](http://y)", r"\[x\](http\://y)", "{[}x{]}(http://y)"),
        ("_a_ *b*", r"\_a\_ \*b\*", r"\_a\_ {*}b{*}"),
        (r"\input{x} 5%$", r"\\input{x} 5%\$", r"\textbackslash{}input\{x\} 5\%\$"),
        ("^^5c\x1b[2J", r"^^5c \[2J", r"\textasciicircum{}\textasciicircum{}5c {[}2J"),
    ],
)
def test_names_stay_text(name, as_markdown, as_latex):
    assert (markdown(name), latex(name)) == (as_markdown, as_latex)


def test_no_table_holds_a_hostile_name_unescaped(tmp_path):
    name = "=<img>|\\evil\x1b\nx"
    info = {METRIC: {"backend": name, "judge": name}}
    models = {name: [4, 4], "b": [3, "error"]}
    result = write_tables(
        write_run(tmp_path, {METRIC: models}, info=info, boards=[name], caveat=name)
    )
    assert "\x1b" not in closing_table(result)
    for path, content in tables(tmp_path).items():
        if path.endswith(".csv"):
            assert not any(c.startswith("=") for row in rows(tmp_path / path) for c in row.values())
        elif not path.endswith(".json"):
            assert not re.search(rb"<img|(?<!\\)\\evil|\x1b|\nx", content), path


def test_a_metrics_name_cannot_lead_out_of_the_folder(tmp_path):
    with pytest.raises(InputError, match="not a metric's name"):
        tabled(tmp_path / "run", {"../../out": {"a": [4]}})
    assert not (tmp_path / "out").exists()


def test_the_closing_table_fits_14_metrics_and_8_models(tmp_path):
    lines = closing_table(write_tables(write_large_run(tmp_path, prompts=3))).splitlines()
    assert max(map(width, lines)) <= 100
    means = [line for line in lines[1 : lines.index("")] if not line.startswith("    ")]
    assert [len(re.findall(r"\d\.\d\d|-", line)) for line in means] == [8] * 18


def test_a_closing_table_too_long_for_rank_scores_marks_where_they_decide(tmp_path):
    hidden = {"a": [5, "output_missing"], "b": [4, 4]}
    metrics = {f"m{n}": hidden for n in range(10)} | {"plain": {"a": [5, 5], "b": [4, 4]}}
    text = closing_table(write_tables(write_run(tmp_path, metrics)))
    assert len(text.splitlines()) <= 30
    assert "m9 ! 5.00* 4.00 plain 5.00 4.00" in " ".join(text.split())
    assert "! Ranks do not follow these means." in text


def test_the_closing_table_counts_the_notes_that_its_screen_has_no_room_for(tmp_path):
    flags = {f"f{n}": f"have fault {n}" for n in range(40)}
    metrics = {"m": {"a": [{"score": 2, "details": {"flags": list(flags)}}]}}
    write_run(tmp_path, metrics | {"idle": {"a": ["not_covered"]}}, info={"m": {"flags": flags}})
    lines = closing_table(write_tables(tmp_path)).splitlines()
    shown = sum("have fault" in line for line in lines)
    assert len(lines) == 30 and not any("idle" in line for line in lines)
    assert lines[-1].startswith(f"Further notes on the scores: {41 - shown}.")  # with its back end


@pytest.mark.parametrize("names", [["veo", "可灵"], [f"{'long-' * 9}{n}" for n in range(30)]])
def test_the_closing_table_shows_every_name_whole(tmp_path, names):
    metrics = {"m" * 80: {name: [4] for name in names}}
    text = closing_table(write_tables(write_run(tmp_path, metrics)))
    assert max(map(width, text.splitlines())) <= 100
    assert all(name in text for name in names)
    assert text.count("4.00") == len(names)


def test_details_are_not_held_in_memory(tmp_path):
    write_run(tmp_path, {METRIC: {"a": [{"score": 4, "details": {"log": "x" * 100_000}}] * 200}})
    tracemalloc.start()
    write_tables(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "results.jsonl").stat().st_size / 5
