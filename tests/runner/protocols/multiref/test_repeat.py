"""A repeat gives the earlier run's scores, or none."""

import shutil
import sys

import pytest

from tests.commands import records, run
from tests.runner.toys import TOOL, Toy


def clip_changes(toy):
    toy.clips(a=["score 2"])


def checklist_is_edited(toy):
    path = toy.output / "checklists.json"
    path.write_text(path.read_text() + "\n")


def tool_is_edited(toy):
    (toy.folder / "tool.py").write_text(TOOL.read_text() + "\n")


def step_is_dropped(toy):
    toy.profile()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (clip_changes, "of 1 rows have changed, as in p0, a"),
        (checklist_is_edited, "checklists.json has been edited"),
        (tool_is_edited, "toy: the tool's code has changed"),
        (step_is_dropped, "toy: the list of steps differs"),
    ],
)
def test_change_is_refused_and_rescore_is_named(tmp_path, change, cause):
    toy = Toy(tmp_path, {"command": [sys.executable, str(shutil.copy(TOOL, tmp_path / "tool.py"))]})
    toy.profile(steps=["checklist"])
    toy.clips(a=["score 4"])
    toy.run()
    change(toy)
    places = (toy.output, "--output", tmp_path / "again", "--result-cache", toy.cache)
    said = run("evaluate", "--repeat", *places, status=2).output
    assert cause in said and "--rescore" in said
    assert not (tmp_path / "again").exists()
    run("evaluate", "--rescore", *places)
    assert records(tmp_path / "again", "toy")[0]["status"] == "scored"


def test_encoding_is_the_manifests_alone(toy):
    toy.profile(steps=["checklist"], label="Jouet né")
    toy.clips({"prompt": "谢谢, 你好"}, a=["score 4"])
    toy.manifest.write_bytes(toy.manifest.read_text("utf-8").encode("gbk"))
    assert "--encoding" in toy.run(status=2).output
    run("validate", "--input", toy.manifest, "--encoding", "gbk", status=1)  # it is no real clip
    toy.run("--encoding", "gbk")
    toy.run("--encoding", "gbk", "--checklists", toy.output / "checklists.json")
    places = ("--output", toy.folder / "again", "--result-cache", toy.cache)
    run("evaluate", "--repeat", toy.output, *places)
    assert "谢谢, 你好" in (toy.folder / "again/samples.jsonl").read_text("utf-8")
