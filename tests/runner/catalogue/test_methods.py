"""Results belong to a method: what keeps them, and what gives them up."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from multiref_compass.catalogue import methods
from multiref_compass.catalogue.programs import tool, tool_names
from tests.commands import config, run
from tests.judge_server import JudgeServer
from tests.workers import ROOT

RELEASED = json.loads(methods.RELEASED.read_text())["tools"]
RAISED, KEPT = "anatomical_consistency", "detail_binding"


def test_shipped_hashes_are_those_of_the_tools():
    assert methods.SHIPPED.read_text() == methods.stamp(), "see docs/upgrading.md; `make stamp`"


def test_released_tasks_have_the_released_hashes_at_version_one():
    pairs = [(name, task) for name, entry in RELEASED.items() for task in entry["tasks"]]
    assert len(pairs) == 39
    for name, task in pairs:
        assert task in tool(name).spec.methods
        hashes = RELEASED[name]["code_sha256"], RELEASED[name]["lock_sha256"]
        assert methods.numbered_method(name, task, 1) == methods.Method(*hashes, 1)


@pytest.mark.parametrize("name", tool_names())
def test_each_later_version_says_what_it_changed(name):
    spec = tool(name).spec
    later = {task: [*range(2, last + 1)] for task, last in spec.methods.items() if last > 1}
    assert {task: sorted(notes) for task, notes in spec.changes.items()} == later
    for task, equal in spec.same_scores.items():
        assert all(1 <= earlier < v <= spec.methods[task] for v, earlier in equal.items())


class Checkout:
    """A copy of the project to edit, and a baseline that the project itself has scored."""

    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        self.baseline, self.candidate = folder / "the baseline", folder / "candidate"
        for part in ("runner", "metric_tools", "images", "manifests", "scripts"):
            shutil.copytree(ROOT / part, folder / part)
        run(*self.job(self.baseline))
        self.calls = len(server.requests)

    def job(self, output):
        return [
            *("evaluate", "--input", ROOT / "examples/demo.csv", "--output", output),
            *("--models", "degraded", "--boards", "board1", "--metrics", f"{RAISED},{KEPT}"),
            *("--judge", "openai:any", "--judge-base-url", self.server.url, "--runtime", "venv"),
            *("--judge-max-images", "4", "--result-cache", self.folder / "cache"),
        ]

    def python(self, *words, status=0):
        paths = {"PYTHONPATH": f"{self.folder}/runner:{self.folder}"}
        done = subprocess.run(
            [sys.executable, "-m", *map(str, words)],
            env=os.environ | paths,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done.stderr

    def command(self, *words, status=0):
        return self.python("multiref_compass", *words, status=status)

    def compare(self, baseline, *flags, status):
        return self.command(
            "compare", baseline, self.candidate, "--margin", "0.1", *flags, status=status
        )

    def append(self, name, text):
        with (self.folder / "metric_tools" / name).open("a") as file:
            file.write(text)


@pytest.fixture
def checkout(tmp_path):
    with JudgeServer() as server:
        checkout = Checkout(tmp_path, server)
        yield checkout
        assert len(server.requests) == checkout.calls, "a reply was paid for twice"


def test_stamped_comment_and_stray_files_change_no_key(checkout):
    checkout.append("contract.py", "# A comment.\n")
    checkout.python("scripts.stamp")
    for stray in ("judge/.DS_Store", "judge/._tool.py", "contract.py~"):
        checkout.append(stray, "left by an editor")
    assert "warning" not in checkout.command(*checkout.job(checkout.candidate))
    assert config(checkout.candidate)["work"]["workers_started"] == 0
    checkout.compare(checkout.baseline, status=0)


@pytest.mark.tools
def test_edited_tool_is_said_once_computed_again_and_not_compared(checkout):
    checkout.append("contract.py", "# A comment.\n")
    assert checkout.command(*checkout.job(checkout.candidate)).count("has been edited") == 1
    assert config(checkout.candidate)["work"]["tasks_cached"] == 0
    assert config(checkout.candidate)["provenance"][KEPT]["method_version"] is None
    assert "then edited or own code" in checkout.compare(checkout.baseline, status=2)


@pytest.mark.tools
def test_raised_version_costs_one_task_and_the_refusal_holds_the_cure(checkout):
    was, spec = tool("judge").spec.methods[RAISED], checkout.folder / "metric_tools/judge/tool.toml"
    raised = spec.read_text().replace(f"{RAISED} = {was}", f"{RAISED} = {was + 1}")
    heading = f"[changes.{RAISED}]"
    spec.write_text(raised.replace(heading, f'{heading}\n{was + 1} = "Toes count."'))
    checkout.python("scripts.stamp")
    checkout.command(*checkout.job(checkout.candidate))
    work = config(checkout.candidate)["work"]
    assert (work["tasks_run"], work["tasks_cached"]) == (2, 2)

    refusal = checkout.compare(checkout.baseline, status=2)
    release = config(checkout.baseline)["versions"]["multiref-compass"]
    assert f"{RAISED}: the method differs (version {was} in release {release}, then" in refusal
    assert "Toes count." in refusal and f"add --metrics {KEPT}\n" in refusal
    checkout.compare(checkout.baseline, "--metrics", KEPT, status=0)

    [cure] = [shlex.split(line)[1:] for line in refusal.splitlines() if "--rescore" in line]
    repeat = ["--repeat" if word == "--rescore" else word for word in cure]
    assert "Toes count." in checkout.command(*repeat, status=2)
    checkout.command(*cure)
    checkout.compare(f"{checkout.baseline}-rescored", status=0)


def test_version_with_the_same_scores_keeps_the_cache_and_the_baselines(checkout):
    was, spec = tool("judge").spec.methods[RAISED], checkout.folder / "metric_tools/judge/tool.toml"
    spec.write_text(spec.read_text().replace(f"{RAISED} = {was}", f"{RAISED} = {was + 2}"))
    checkout.append("judge/tool.toml", f"[same_scores.{RAISED}]\n")
    checkout.append("judge/tool.toml", f"{was + 1} = {was}\n{was + 2} = {was + 1}\n")
    checkout.python("scripts.stamp")
    checkout.command(*checkout.job(checkout.candidate))
    assert config(checkout.candidate)["work"]["workers_started"] == 0
    assert config(checkout.candidate)["provenance"][RAISED]["method_version"] == was + 2
    checkout.compare(checkout.baseline, status=0)
    checkout.command(
        *("evaluate", "--repeat", checkout.baseline, "--output", checkout.folder / "again"),
        *("--judge-base-url", checkout.server.url, "--result-cache", checkout.folder / "cache"),
        *("--runtime", "venv"),
    )
