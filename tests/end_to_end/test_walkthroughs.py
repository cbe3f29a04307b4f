"""Types the commands of the guide's chapters. The lines shown must be printed, in that order."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest

from multiref_compass import locations
from multiref_compass.catalogue.programs import tool
from tests.commands import write_manifest
from tests.conftest import unavailable
from tests.judge_server import JudgeServer
from tests.runner.setup.test_live_check import KEY, noticed
from tests.workers import ROOT

pytestmark = pytest.mark.tools

CHAPTERS = ("paper", "report", "judges", "rating", "gate")
USUAL_RATING = {"base": 4, "patchy": 4, "blurry": 2}


def session(page):
    """Each command of the page, with the lines shown under it."""
    typed = "".join(re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL))
    for entry in re.split(r"^\$ ", typed.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *shown = entry.splitlines()
        yield command, shown


def pattern(shown):
    """Figures differ a little between processors, and prices by date. `...` is any text."""
    words = (re.sub(r"\d+", r"\\d+", re.escape(word)) for word in shown.split())
    return r"\s*".join(".*" if word == re.escape("...") else word for word in words)


def write_answers(run, folder):
    """Two scripted raters. Each gives a generator's usual rating, or by chance one off."""
    [path] = run.glob("rating_keys/*.json")
    key = json.loads(path.read_text())
    clips = key["clips"]
    in_order = sorted(clips, key=lambda name: (clips[name]["sample_id"], clips[name]["model_name"]))
    folder.mkdir()
    for rater in ("first", "second"):
        chance = random.Random(rater)
        ratings = {
            name: USUAL_RATING[clips[name]["model_name"]] + chance.choice([-1, 0, 0, 1])
            for name in in_order
        }
        if key["mode"] == "rate":
            answers = [{"model_name": name, "rating": rating} for name, rating in ratings.items()]
        else:
            answers = list(choices(ratings, clips))
        rows = [
            {"rating_key": path.stem, "rater": rater, "question": number + 1} | answer
            for number in range(len(key["questions"]))
            for answer in answers
        ]
        write_manifest(folder / f"{rater}.csv", rows)


def choices(ratings, clips):
    for a, b in combinations(ratings, 2):
        if clips[a]["sample_id"] == clips[b]["sample_id"]:
            winner = "tie" if ratings[a] == ratings[b] else max(a, b, key=ratings.get)
            yield {"model_a": a, "model_b": b, "winner": winner}


@pytest.fixture(scope="module")
def variables(venv, tmp_path_factory):
    """The user's environments, but a result cache of its own, and no Docker."""
    for name in ("brisque", "judge"):
        venv.prepare(tool(name))
    root = tmp_path_factory.mktemp("cache")
    (root / "environments").symlink_to(locations.cache_root() / "environments")
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "MULTIREF_COMPASS_CACHE_ROOT": str(root),
        "DOCKER_HOST": f"unix://{root}/absent.sock",
        "GEMINI_API_KEY": KEY,
    }


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A reader types all chapters in one folder, so none may trip over another's files."""
    folder = tmp_path_factory.mktemp("checkout")
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


def test_recipe_in_the_guide_fits_the_demo(variables, checkout):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/probe.md").read_text(), re.DOTALL)
    [command] = [block for block in blocks if "--recipe" in block]
    done = subprocess.run(
        ["bash", "-c", command], cwd=checkout, env=variables, capture_output=True, text=True
    )
    assert "chains scored: 1" in done.stdout, done.stderr


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_walkthrough_prints_what_it_shows(chapter, variables, checkout):
    shutil.which("pdflatex") or unavailable("pdflatex is not installed")
    steps, status = list(session(ROOT / f"docs/{chapter}.md")), 0
    assert len(steps) > 2
    with JudgeServer() as server:
        for command, shown in steps:
            if command == "echo $?":
                assert shown == [str(status)]
                status = 0
                continue
            assert status == 0, f"the command before `{command}` failed"
            server.answers = noticed if "--live" in command else {}
            if "--judge gemini" in command:
                command += f" --judge-base-url {server.url}"
            if places := re.search(r"agreement (\S+) --labels (\S+)/", command):
                write_answers(*(checkout / place for place in places.groups()))
            done = subprocess.run(
                ["bash", "-c", f"exec 2>&1; {command}"],
                cwd=checkout,
                env=variables,
                stdout=subprocess.PIPE,
                text=True,
            )
            print(f"$ {command}\n{done.stdout}")
            status, printed = done.returncode, map(str.strip, done.stdout.splitlines())
            for line in (line for line in shown if line.strip(". ")):
                assert any(re.fullmatch(pattern(line), one) for one in printed), line
    assert status == 0
