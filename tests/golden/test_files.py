"""What can be told of the goldens without a worker."""

import tomllib

import pytest

from tests.golden import files
from tests.golden.cases import cases_of
from tests.golden.observing import REMOTE_JUDGE
from tests.workers import ROOT


@pytest.mark.parametrize(("tool", "task"), files.declared())
def test_a_declared_version_has_a_golden_of_its_cases(tool, task):
    assert files.read(tool, task)["cases"].keys() == cases_of(tool, task).keys()


def test_no_golden_is_of_a_superseded_version():
    current = {files.path_of(tool, task) for tool, task in files.declared()}
    assert set(files.FOLDER.glob("*/*.json")) == current


def test_every_rubric_is_in_the_request_of_some_golden():
    goldens = [files.read(tool, task) for tool, task in files.declared() if tool == REMOTE_JUDGE]
    sent = "\n".join(line for g in goldens for lines in g["texts"].values() for line in lines)
    paths = list(ROOT.glob("metric_tools/**/rubrics/*.toml"))
    rubrics = {path: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
    assert rubrics
    assert [path.name for path in paths if rubrics[path]["text"].strip() not in sent] == []


def test_a_golden_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FOLDER", tmp_path)
    files.write("dover", "visual_quality", {"score": 1})
    with pytest.raises(FileExistsError):
        files.write("dover", "visual_quality", {"score": 2})
    assert files.read("dover", "visual_quality") == {"score": 1}


@pytest.mark.parametrize(
    ("golden", "observed", "holds"),
    [
        ({"a": [0.7001]}, {"a": [0.7002]}, True),
        ({"a": [0.7001]}, {"a": [0.7003]}, False),
        (1, True, False),
        (0, None, False),
        ("YES", "NO", False),
        ([1], [1, 1], False),
        ({}, {"a": None}, False),
        ({"a": None}, {}, False),
    ],
)
def test_only_numbers_may_differ_and_only_slightly(golden, observed, holds):
    assert (not list(files.differences(golden, observed))) == holds
