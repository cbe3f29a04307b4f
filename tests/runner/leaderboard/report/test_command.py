"""`report RUN` and `--bundle`."""

import shutil

import pytest

from multiref_compass.runs.folder import RESULTS
from tests.commands import run
from tests.run_folders import write_run
from tests.runner.leaderboard.report.runs import MEDIA, write_judged_run

ONE_SCORE = {"source_correctness": {"a": [4]}}


def test_a_bundle_works_without_the_run_and_names_none_of_its_folders(reader, tmp_path):
    folder = write_judged_run(tmp_path / "private home")
    before = (folder / "report.html").read_bytes()
    result = run("report", folder, "--bundle", tmp_path / "bundle")
    assert result.output == f"{tmp_path / 'bundle/report.html'}\n"
    assert (folder / "report.html").read_bytes() == before
    shutil.rmtree(folder.parent)
    bundle = (tmp_path / "bundle").rename(tmp_path / "received")

    suffixes = sorted(path.suffix for path in (bundle / "media").iterdir())
    assert suffixes == [".jpg", ".jpg", ".mp4", ".mp4", ".wav"]  # each once, for its eight rows
    page = (bundle / "report.html").read_text()
    for private in (tmp_path.name, "private", "my tables", MEDIA):
        assert private not in page
    reader.open(bundle, "sample", id="p0", metric="entity_fidelity")
    assert reader.loaded(".clip video, .references img, audio, .evidence img") == [True] * 5
    reader.open(bundle, "sample", id="p2", metric="visual_task_following")
    assert reader.texts(".reason") == ["cannot decode …/b #?.mp4"]


@pytest.mark.parametrize(
    ("reason", "sent"),
    [
        ('File "/usr/lib/secret/tool.py", line 3', 'File "…/tool.py", line 3'),
        ("file:///data/a/p0.mp4 and /data/a/secret/x", "…/p0.mp4 and …/x"),
        ("says /s/ and/or 3/4, see https://example.org/usr/a", None),
    ],
)
def test_a_bundle_cuts_paths_out_of_text_and_nothing_else(tmp_path, reason, sent):
    write_run(tmp_path, {"source_correctness": {"a": [{"score": 1, "reason": reason}]}})
    run("report", tmp_path, "--bundle", tmp_path / "bundle")
    page = (tmp_path / "bundle/report.html").read_text()
    assert (sent or reason).replace('"', '\\"') in page
    assert "secret" not in page


def test_a_bundle_warns_of_lost_media_and_takes_no_picture_from_outside_the_run(reader, tmp_path):
    (tmp_path / "diary.jpg").write_text("private")
    cell = {"score": 4, "artifacts": {"evidence": "../diary.jpg"}}
    write_run(tmp_path / "run", {"entity_fidelity": {"a": [cell]}})
    result = run("report", tmp_path / "run", "--bundle", tmp_path / "bundle")

    assert "lacks 1 unreadable file(s), such as /data/a/p0.mp4" in result.output
    assert list((tmp_path / "bundle/media").iterdir()) == []
    reader.open(tmp_path / "bundle", "sample", id="p0")
    assert reader.texts(".absent") == ["p0.mp4 is not included.", "evidence is not included."]


def test_a_bundle_never_replaces_files(tmp_path):
    write_run(tmp_path, ONE_SCORE)
    assert "new or empty folder" in run("report", tmp_path, "--bundle", tmp_path, status=2).output
    assert not (tmp_path / "report.html").exists()


def test_side_files_go_with_the_report_that_needed_them(tmp_path):
    write_run(tmp_path, {"source_correctness": {"a": [{"score": 4, "reason": "x" * 5_000_000}]}})
    run("report", tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 200_000
    (tmp_path / "report_data/notes.txt").touch()

    run("report", write_run(tmp_path, ONE_SCORE))
    assert [path.name for path in (tmp_path / "report_data").iterdir()] == ["notes.txt"]


def test_csv_only_tables_are_shown_on_our_scale_with_a_warning(reader, tmp_path):
    path = tmp_path / "metrics/visual_quality/per_sample.csv"
    path.parent.mkdir(parents=True)
    path.write_text(
        "sample_id,model_name,score,status,reason\n"
        "p0,a,0.25,scored,Blurred.\np1,a,0.75,scored,\np1,b,,error,No file.\n"
    )
    assert run("report", tmp_path).output.count("provenance of its scores is unknown") == 1

    reader.open(tmp_path)
    assert "the provenance is unknown" in reader.texts(".caveat")[0]
    assert reader.texts(".metric .best b") == ["3.00"]
    reader.click(".metric .best")
    assert reader.texts(".focus .chip") == ["2.00", "4.00"]
    reader.click(".entry")
    assert reader.texts(".reason") == ["Blurred."]
    reader.open(tmp_path, "run")
    assert "cost and provenance are unknown" in reader.texts(".lead")[0]


def test_a_users_page_beside_csv_tables_is_never_replaced(tmp_path):
    path = tmp_path / "metrics/visual_quality/per_sample.csv"
    path.parent.mkdir(parents=True)
    path.write_text("sample_id,model_name,score,status,reason\np0,a,0.25,scored,\n")
    run("report", tmp_path)
    run("report", tmp_path)
    (tmp_path / "report.html").write_text("mine")
    assert "holds report.html, which no report wrote" in run("report", tmp_path, status=2).output
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_link_in_the_place_of_the_side_folder_is_neither_followed_nor_removed(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/scores-0.js").touch()
    folder = write_run(tmp_path / "run", ONE_SCORE)
    (folder / "report_data").symlink_to(tmp_path / "elsewhere")
    assert "holds report_data" in run("report", folder, status=2).output
    assert (folder / "report_data/scores-0.js").exists()


def test_a_damaged_run_gets_no_report(tmp_path):
    assert "is not a run folder" in run("report", tmp_path, status=2).output
    write_run(tmp_path, ONE_SCORE)
    with (tmp_path / RESULTS).open("a") as file:
        file.write('{"metric": ')
    assert "line 2, is damaged" in run("report", tmp_path, status=2).output
    assert not (tmp_path / "report.html").exists()
