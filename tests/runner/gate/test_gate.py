"""The command, with real workers. With a margin of 1, equal scores pass at prompt 16."""

import json
import shlex
import signal

import pandas as pd
import pytest
import yaml

from multiref_compass import Scorer
from multiref_compass.stats.sequential import prompt_order
from tests import commands
from tests.clips import flat, numbered, write_clip, write_picture
from tests.commands import config, records, wait_until
from tests.judge_server import JudgeServer
from tests.runner.toys import AS_COMMAND, Toy

PROMPTS = 40
ORDER = [int(name[1:]) for name in prompt_order((f"p{n}" for n in range(PROMPTS)), 0)]
KEYS = {"GEMINI_API_KEY": "a-key-for-the-loopback-server"}


def clips(*texts, mark="new"):
    """In the order of judgement, and the last for all the rest. Each has bytes of its own."""
    by_prompt = dict(zip(ORDER, [*texts, *texts[-1:] * PROMPTS], strict=False))
    return [by_prompt[n] and f"{by_prompt[n]} {mark}{n}" for n in range(PROMPTS)]


class Nightly(Toy):
    def baseline(self, texts, *flags, status=0):
        self.clips(old=texts)
        self.run(*flags, "--output", self.folder / "baseline", status=status)

    def words(self, *flags):
        return [
            *("gate", self.folder / "baseline", "--input", self.manifest, "--output", self.output),
            *("--result-cache", self.cache, "--runtime", "venv", "--workers", 1, "--margin", 1),
            *("--json", self.folder / "verdict.json", *flags),
        ]

    def gate(self, *flags, status=0, env=None):
        return commands.run(*self.words(*flags), status=status, env=env)

    @property
    def verdict(self):
        return json.loads((self.folder / "verdict.json").read_text())

    def reached(self, metric="toy"):
        rows = records(self.output, metric)
        return {int(row["sample_id"][1:]) for row in rows if row["code"] != "not_reached"}


@pytest.fixture
def nightly(tmp_path):
    nightly = Nightly(tmp_path)
    nightly.baseline(clips("score 4", mark="old"))
    return nightly


def test_it_stops_early_and_evaluate_completes_the_folder_from_the_cache(nightly):
    nightly.clips(new=clips("score 4"))
    result = nightly.gate()
    assert "| toy | pass |" in result.stdout
    assert "Saved by stopping early: 24 tasks." in result.stdout
    assert (nightly.verdict["test"], nightly.verdict["metrics"]["toy"]["prompts"]) == (
        "sequential",
        16,
    )
    assert nightly.reached() == set(ORDER[:16])
    assert (nightly.work["tasks_run"], nightly.work["workers_started"]) == (16, 1)
    commands.run("report", nightly.output)
    assert "stopped early" in (nightly.output / "leaderboard.md").read_text()
    commands.run("compare", nightly.output, nightly.output, "--margin", 1, status=2)

    commands.run(*shlex.split(result.stderr.splitlines()[-1])[1:])
    complete = nightly.folder / "run-complete"
    assert [config(complete)["work"][count] for count in ("tasks_cached", "tasks_run")] == [16, 24]
    commands.run("compare", complete, complete, "--margin", 1)
    nightly.run()  # in place too
    assert (nightly.outcomes(), nightly.work["tasks_run"]) == ([4] * PROMPTS, 0)


def test_cached_rows_and_skips_beyond_a_gap_neither_decide_nor_stay(nightly):
    """The unchanged clips are in the cache, and would pass by themselves."""
    worse, same = clips("score 1"), clips("score 4", mark="old")
    texts = [worse[n] if n in ORDER[:17] else same[n] for n in range(PROMPTS)]
    texts[ORDER[-1]] = None
    nightly.clips(new=texts)
    nightly.gate(status=3)
    assert nightly.reached() == set(ORDER[:16])
    assert nightly.verdict["metrics"]["toy"]["difference"] == -3


def test_a_floor_keeps_the_gate_going_to_the_last_clip(nightly):
    nightly.clips(new=clips(*["score 4"] * 39, "score 1.5"))
    nightly.gate()
    junit = nightly.folder / "junit.xml"
    said = nightly.gate("--floor", "toy=2", "--junit", junit, status=3).stdout
    assert f"p{ORDER[-1]} scores 1.500" in said and f"p{ORDER[-1]} scores" in junit.read_text()
    metric = nightly.verdict["metrics"]["toy"]
    assert (metric["verdict"], metric["prompts"], len(nightly.reached())) == ("pass", 16, PROMPTS)


def test_a_floor_alone_scores_only_its_metric_and_stops_at_a_breach(tmp_path):
    nightly = Nightly(tmp_path)
    nightly.baseline(clips("score 4", mark="old"), "--metrics", "toy,toy_two")
    words = [*nightly.words()[:-4], "--floor", "toy=2", "--overwrite"]
    for text, status, tasks in [("score 2", 0, 40), ("silent 0", 3, 8)]:
        nightly.clips(new=clips(text, "score 4", mark=text))
        commands.run(*words, status=status)
        assert (nightly.work["tasks_run"], config(nightly.output)["metrics"]) == (tasks, ["toy"])


def test_the_baselines_very_clips_pass_any_margin(nightly):
    nightly.clips(new=clips("score 4", mark="old"))
    assert "byte for byte" in nightly.gate("--margin", 0.01).stdout


def test_order_seed_chooses_other_prompts(nightly):
    nightly.clips(new=clips("score 4"))
    nightly.gate("--order-seed", 7)
    other = prompt_order((f"p{n}" for n in range(PROMPTS)), 7)
    assert nightly.reached() == {int(name[1:]) for name in other[:16]} != set(ORDER[:16])


def test_a_clip_that_a_later_prompt_has_too_is_scored_once(nightly):
    nightly.clips(new=["score 4.5"] * PROMPTS)
    assert "Saved" not in nightly.gate().stdout
    assert (nightly.work["tasks_run"], len(nightly.reached())) == (1, PROMPTS)


def test_an_error_forbids_a_pass_unless_it_is_allowed(nightly):
    nightly.clips(new=clips("fail 0", "score 4"))
    assert "toy cannot pass: error rows in the candidate: 1" in nightly.gate(status=4).stdout
    nightly.gate("--allow-errors", 1)


def test_prompts_that_the_candidate_lacks_are_skips_and_its_own_are_left_out(nightly):
    nightly.clips(new=clips("score 4"))
    rows = commands.table(nightly.manifest)
    commands.write_manifest(nightly.manifest, [rows[0], rows[1] | {"sample_id": "extra"}])
    said = nightly.gate(status=3).stderr
    assert "left out: 1" in said
    assert "count as skips: 39" in said


def test_an_open_verdict_scores_all_and_says_what_would_settle_it(nightly):
    nightly.clips(new=clips("score 4"))
    result = nightly.gate("--margin", 0.1, status=4)
    assert "About 125 prompts" in result.stdout
    assert (len(nightly.reached()), "the rest" in result.stderr) == (PROMPTS, False)


def test_seeds_of_a_prompt_go_together(nightly):
    nightly.clips(a=clips("score 5"), b=clips("score 3"))
    rows = commands.table(nightly.manifest)
    seeded = [row | {"model_name": "new", "seed": row["model_name"]} for row in rows]
    commands.write_manifest(nightly.manifest, seeded)
    nightly.gate()
    metric = nightly.verdict["metrics"]["toy"]
    assert (metric["prompts"], metric["difference"], nightly.work["tasks_run"]) == (16, 0, 32)


def test_seeds_with_ids_of_their_own_go_together_too(tmp_path):
    nightly = Nightly(tmp_path)

    def generate(model):
        nightly.clips(**{model: clips("score 4", mark=model)})
        rows = enumerate(commands.table(nightly.manifest))
        commands.write_manifest(nightly.manifest, [r | {"prompt": n // 2} for n, r in rows])

    generate("old")
    nightly.run("--output", tmp_path / "baseline")
    generate("new")
    assert "| 16 of 20 |" in nightly.gate().stdout
    assert nightly.work["tasks_run"] == 32


def test_what_cannot_be_compared_is_refused_before_any_work(nightly):
    nightly.clips(new=clips("score 4"))
    for flags, cause in [
        (["--test", "t"], "cannot take --test t"),
        (["--judge-tier", "batch"], "could wait a day"),
        (["--margin", "tyo=1"], "names 'tyo'"),
        (["--candidate-model", "x"], "has the models 'new'"),
        (["--seed", "1"], "cannot take --seed"),
        (["--output", nightly.folder / "baseline"], "an --output of its own"),
    ]:
        assert cause in nightly.gate(*flags, status=2).stderr
    nightly.clips({"prompt": "Easier."}, new=clips("score 4"))
    assert "prompt differs" in nightly.gate(status=2).stderr
    nightly.clips(new=clips("score 4"))
    nightly.profile(options={"strict": False})
    assert "option strict differs" in nightly.gate(status=2).stderr
    assert not nightly.output.exists()


def test_options_and_checklists_are_the_baselines_and_its_errors_are_told_first(tmp_path):
    nightly = Nightly(tmp_path)
    nightly.profile(steps=["checklist"])
    nightly.baseline(clips(*["score 4"] * 39, "fail 0", mark="old"), "--seed", 5, status=1)
    nightly.clips(new=clips("score 4"))
    said = nightly.gate("--result-cache", tmp_path / "empty", status=4).stderr
    assert said.startswith("warning: toy cannot pass, since the baseline has error rows (1)")
    assert config(nightly.output)["seed"] == 5
    assert {row["backend"] for row in records(nightly.output, "checklist")} == {"given"}


class NightlyOnTable(Nightly):
    def baseline(self, texts, **options):
        self.clips(old=texts)
        options |= {"profile": str(self.folder / "toy.yaml"), "result_cache": self.cache}
        with Scorer(metrics="toy", runtime="venv", **options) as scorer:
            scorer.score(pd.read_csv(self.manifest)).to_parquet(self.folder / "baseline")

    def words(self, *flags):
        return super().words("--profile", self.folder / "toy.yaml", *flags)


def test_a_table_is_a_baseline_once_the_flags_give_its_options(tmp_path):
    nightly = NightlyOnTable(tmp_path)
    nightly.profile(steps=["checklist"])
    nightly.baseline(clips("score 4", mark="old"), seed=5)
    nightly.clips(new=clips("score 4"))
    said = nightly.gate(status=2).stderr
    assert "toy: the method, options or weights differ" in said and "as flags" in said
    nightly.clips({"prompt": "Easier."}, new=clips("score 4"))
    assert "the prompt or references differ" in nightly.gate("--seed", 5, status=2).stderr
    assert not nightly.output.exists()

    nightly.clips(new=clips("score 4"))
    nightly.gate("--seed", 5)
    assert nightly.reached() == set(ORDER[:16])
    nightly.clips(new=clips("score 1"))
    nightly.gate("--seed", 5, "--overwrite", status=3)


def test_checklists_are_held_to_a_tables_before_work_or_after_the_first_round(tmp_path):
    nightly = NightlyOnTable(tmp_path)
    nightly.profile(steps=["checklist"])
    nightly.clips(old=clips("score 4"))
    nightly.run("--output", tmp_path / "made")
    made, edited = tmp_path / "made/checklists.json", tmp_path / "edited.json"
    entries = json.loads(made.read_text())
    entries[ORDER[0]]["checklist"] = entries[ORDER[1]]["checklist"]
    edited.write_text(json.dumps(entries))
    nightly.baseline(clips("score 4", mark="old"), checklists=edited)

    nightly.clips(new=clips("score 4", mark="later"))
    cause, cached = f"the checklist differs for 'p{ORDER[0]}'", len(nightly.cached_results())
    assert cause in nightly.gate("--checklists", made, status=2).stderr
    assert len(nightly.cached_results()) == cached
    assert cause in nightly.gate(status=2).stderr
    assert len(nightly.cached_results()) == cached + 8
    nightly.gate("--checklists", edited)


def test_our_per_sample_tables_are_a_baseline_and_the_originals_are_not(nightly):
    for name in ("run_config.json", "results.jsonl"):
        (nightly.folder / "baseline" / name).unlink()
    nightly.clips(new=clips("score 4"))
    profile = ("--profile", nightly.folder / "toy.yaml")
    assert "the provenance is unknown" in nightly.gate(*profile).stdout
    path = nightly.folder / "baseline/metrics/toy/per_sample.csv"
    pd.read_csv(path).drop(columns="backend").to_csv(path)
    assert "gate cannot score a candidate in its way" in nightly.gate(*profile, status=2).stderr


@pytest.mark.sweep
def test_an_interrupted_gate_gives_no_verdict(nightly):
    nightly.clips(new=clips("score 4", "wait 4"))
    process = commands.start(*nightly.words())
    logs = nightly.output / "logs"
    wait_until(lambda: any("waiting" in log.read_text() for log in logs.glob("*")))
    process.send_signal(signal.SIGINT)
    said = process.communicate()[0]
    assert (process.returncode, "Regression gate" in said) == (130, False)
    assert config(nightly.output)["state"] == "interrupted"
    assert not (nightly.folder / "verdict.json").exists()


LAST_BYTE = """
import json, sys
for request in map(json.loads, sys.stdin):
    answer = {"status": "done", "output": {"contract": 1, "tasks": ["free"]}}
    if request["task"] == "free":
        score = open(request["sample"]["video_path"], "rb").read()[-1]
        answer = {"status": "scored", "score": score, "raw_score": score}
    print(json.dumps({"id": request["id"], **answer}), flush=True)
"""


@pytest.mark.tools
def test_a_free_metric_goes_first_and_the_calls_saved_are_a_dry_runs(tmp_path):
    nightly = Nightly(tmp_path)
    (tmp_path / "free.py").write_text(LAST_BYTE)
    profile = {
        "metrics": {"free": {"summary": "A clip's last byte", "fields": ["video_path"]}},
        "backends": {"free": {"command": [*AS_COMMAND["command"][:2], str(tmp_path / "free.py")]}},
    }
    (tmp_path / "toy.yaml").write_text(yaml.safe_dump(profile))
    write_picture(tmp_path / "red.png", flat((255, 0, 0)))

    def generate(model, frames, free_score):
        clip = tmp_path / f"{model}.mp4"
        write_clip(clip, numbered(frames))
        clip.write_bytes(clip.read_bytes() + b"\0\0\0\x09free" + bytes([free_score]))
        columns = {"video_path": clip, "reference_image_paths": tmp_path / "red.png"}
        nightly.clips(columns, **{model: [None] * 20})

    with JudgeServer() as server:
        address = ("--judge-base-url", server.url)
        generate("old", 3, 5)
        judge = ("--judge", "gemini:gemini-3.1-pro-preview", *address)
        metrics = ("--metrics", "detail_binding,free")
        nightly.run(*judge, *metrics, "--output", tmp_path / "baseline", env=KEYS)
        server.requests.clear()

        generate("broken", 4, 1)
        assert "add --judge-base-url" in nightly.gate(status=2, env=KEYS).stderr
        nightly.gate(*address, status=3, env=KEYS)
        assert (server.requests, nightly.verdict["saved"]["calls"]) == ([], 20)

        generate("good", 5, 5)
        said = nightly.gate(*address, "--overwrite", env=KEYS).stdout
        used, saved = nightly.verdict["used"], nightly.verdict["saved"]
        assert (len(server.requests), used["calls"], saved["calls"]) == (16, 16, 4)
        dollars = f"${saved['cost_usd']:.2f}"
        assert saved["cost_usd"] > 0.01
        assert said.rstrip().endswith(f"{dollars}.")
        rest = ("--repeat", nightly.output, "--output", tmp_path / "rest", *address, "--dry-run")
        assert dollars in commands.run("evaluate", *rest, "--result-cache", nightly.cache).output

        served = server.requests[0].model
        server.requests.clear()
        server.model_version = f"{served}-002"
        generate("later", 6, 5)
        assert (
            "the judge's version differs"
            in nightly.gate(*address, "--overwrite", status=2, env=KEYS).stderr
        )
        assert len(server.requests) == 8

        server.requests.clear()
        generate("capped", 7, 5)
        capped = nightly.gate(*address, "--overwrite", "--max-cost", 0, status=4, env=KEYS)
        assert "cannot pass" in capped.stdout
        assert (server.requests, nightly.verdict["saved"]["calls"]) == ([], 0)
