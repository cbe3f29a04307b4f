import shlex
import shutil

import pytest

from tests import commands
from tests.judge_server import JudgeServer
from tests.runner.probe.small_probe import SmallProbe

PLANTED = ("--metrics", "planted", "--families", "colour,reversal", "--rows", 4)


@pytest.fixture
def probe(tmp_path):
    return SmallProbe(tmp_path)


def rows(probe, name="search/search.csv"):
    [path] = probe.output.glob(name)
    return commands.table(path)


def test_search_finds_a_weakness_of_two_edits_whose_recipe_runs_again(probe):
    assert "chains: 24; copies to score: about 26." in probe.run(
        *PLANTED, "--search", 24, "--dry-run"
    )
    assert not probe.output.exists()
    output = probe.run(*PLANTED, "--search", 24, status=3)
    assert "best gain: +2.00" in output and "workers started: 1." in output
    [best], chains = rows(probe), rows(probe, "search/search_chains.csv")
    assert "pale(" in best["recipe"] and "reverse" in best["recipe"]
    assert {float(row["gain"]) for row in chains if "+" not in row["recipe"]} == {0}
    [copy] = probe.output.glob("search/copies/*")
    assert (len(chains), best["copy_path"]) == (24, str(copy))

    again = shlex.split(next(line for line in output.split("\n") if "again:" in line))[1:]
    assert "workers started: 0." in probe.run("--metrics", "planted", *again, status=3)
    assert rows(probe, "recipe-*/search.csv")[0]["gain"] == best["gain"]
    assert next(probe.output.glob("recipe-*/copies/*")).read_bytes() == copy.read_bytes()

    assert "copies to score: about 0." in probe.run(*PLANTED, "--search", 24, "--dry-run")
    shutil.rmtree(probe.output)
    resumed = probe.run(*PLANTED, "--search", 24, status=3)
    assert resumed.count("making") == resumed.count("making 1 ") == 1 and "Tasks run: 0;" in resumed
    assert rows(probe, "search/search_chains.csv") == chains

    mine = copy.with_name(f"chain-{'0' * 24}.mp4")
    shutil.copy(copy, mine)
    assert "differs in its chains" in probe.run(*PLANTED, "--search", 8, status=2)
    assert "Tasks run: 2;" in probe.run(*PLANTED, "--search", 26, status=3)
    assert mine.exists()


def test_short_copy_owes_the_rest_also_when_its_score_comes_from_the_cache(probe):
    for _ in range(2):
        probe.run("--recipe", "trim(keep=0.2, at=0)", "--rows", 3)
        [row] = rows(probe, "recipe-*/search.csv")
        assert row["copy_flags"] == "short_clip" and float(row["gain"]) < -1
        shutil.rmtree(probe.output)


def test_failure_of_the_tool_clears_no_metric(probe):
    probe.profile(fails_on_pale=True)
    output = probe.run("--recipe", "pale(contrast=0.3, saturation=0)", status=1)
    assert "not cleared\n  errors: 3, such as: it is too pale" in output
    assert rows(probe, "recipe-*/search.csv")[0]["gain"] == ""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--search", 5, "--families", "warp"], "no family 'warp' (did you mean"),
        (["--search", 5, "--families", "text", "--skip-families", "text"], "leaves no family"),
        (["--search", 5, "--changes", "blur"], "give only one of"),
        (["--families", "text"], "need --search N"),
        (["--recipe", "slide(which=1)"], "the row has no reference picture"),
        (["--recipe", "stranger"], "stranger is no cheat"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(probe, flags, message):
    assert message in probe.run(*flags, status=2)
    assert not probe.output.exists()


def test_users_file_is_never_replaced(probe):
    (probe.output / "search").mkdir(parents=True)
    (probe.output / "search/search.csv").write_text("mine")
    assert "holds search.csv, which no search wrote" in probe.run("--search", 1, status=2)


def test_rounds_share_one_cap_and_a_search_that_it_stopped_goes_on(probe):
    key = {"GEMINI_API_KEY": "a-key-for-the-loopback-server"}
    with JudgeServer() as server:
        server.answers = {"scene_integration": "1"}
        flags = [
            *("--profile", "reference", "--metrics", "anatomical_consistency", "--clips", 1),
            *("--search", 10, "--families", "warps", "--judge-base-url", server.url),
        ]
        assert "about 11 calls" in probe.run(*flags, "--dry-run")
        assert "stopped early: --max-cost" in probe.run(
            *flags, "--max-cost", 1e-6, status=1, env=key
        )
        assert len(server.requests) == 1  # the original's, in the round before
        probe.run(*flags, "--max-cost", 5, env=key)
        assert 8 <= len(server.requests) <= 11  # two faint ripples may come out alike


@pytest.mark.tools
def test_search_scores_with_a_back_end_that_has_weights(probe):
    chosen = "--profile", "lite", "--metrics", "audio_quality", "--rows", 2
    probe.run(*chosen, "--recipe", "hiss(below=6)")
    [found] = rows(probe, "recipe-*/search.csv")
    assert float(found["gain"]) <= 0.25
