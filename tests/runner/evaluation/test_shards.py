import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import config, records, run, tables
from tests.workers import ROOT


@pytest.fixture
def shards(toy):
    toy.profile(steps=["checklist"])
    toy.clips(**{m: [f"score {1 + n / 2} {m}" for n in range(4)] + [None] for m in "ba"})
    folders = [toy.folder / f"shard{index}" for index in (1, 2, 3)]
    for index, folder in enumerate(folders, 1):
        toy.run("--shard", f"{index}/3", "--output", folder)
    return folders


def test_merged_shards_equal_one_run(toy, shards):
    merged = toy.folder / "merged"
    run("merge", *reversed(shards), "--output", merged)
    toy.run("--result-cache", toy.folder / "fresh")
    assert tables(merged) == tables(toy.output)
    for name in ("results.jsonl", "samples.jsonl", "input_manifest.csv", "checklists.json"):
        assert (merged / name).read_text() == (toy.output / name).read_text()
    assert config(merged)["work"]["tasks_run"] == toy.work["tasks_run"]


@pytest.mark.tools
def test_slurm_job_file_makes_shards_that_merge_even_if_some_are_empty(toy):
    toy.clips(a=[f"score {n}" for n in range(1, 6)])
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "MULTIREF_COMPASS_CACHE_ROOT": str(toy.folder / "shared"),
    }
    job = ["bash", ROOT / "examples/slurm.sbatch", *toy.arguments("--gpus", "none")[1:]]
    for task in range(1, 9):
        task_variables = variables | {"SLURM_ARRAY_TASK_ID": str(task)}
        subprocess.run(job, cwd=toy.folder, env=task_variables, check=True)
    run("merge", *toy.folder.glob("shards/*"), "--output", toy.output)
    assert toy.outcomes() == [1, 2, 3, 4, 5]


def test_empty_shard_says_that_it_has_no_rows(toy):
    toy.clips(a=["score 2"])
    said = toy.run("--shard", "2/2").stdout
    assert "This run has no rows" in said and "says why" not in said


def test_all_models_of_a_prompt_share_a_shard(shards):
    rows = [{(r["sample_id"], r["model_name"]) for r in records(folder)} for folder in shards]
    assert rows[0] == {(sample_id, model) for sample_id in ("p0", "p3") for model in "ab"}
    assert sum(map(len, rows)) == 10


def test_shards_whose_tools_or_weights_differ_are_refused(toy, shards):
    stored = config(shards[1])
    stored["provenance"]["toy"] |= {"tool": "other", "weights": {"o/r/f": {"sha256": "1"}}}
    (shards[1] / "run_config.json").write_text(json.dumps(stored))
    said = run("merge", *shards, "--output", toy.folder / "merged", status=2).output
    assert "the tool differs" in said and "the weight file o/r/f differs" in said


def test_missing_repeated_and_mismatched_shards_are_refused(toy, shards):
    def refusal(*folders):
        return run("merge", *folders, "--output", toy.folder / "merged", status=2).output

    assert "shard 3/3 is missing" in refusal(*shards[:2])
    assert "shard 1/3 is repeated" in refusal(*shards, shards[0])
    toy.run("--shard", "3/3", "--output", shards[2], "--seed", "1")
    assert f"to {shards[2]}: the option seed differs (0, then 1)" in refusal(*shards)
    stored = config(shards[1])
    stored["provenance"]["toy"]["method_sha256"] = "another"
    (shards[1] / "run_config.json").write_text(json.dumps(stored))
    assert re.search("toy, from .*shard1 to .*shard2: .*the method differs", refusal(*shards))
    toy.clips(b=["score 1"] * 5)
    toy.run("--shard", "3/3", "--output", shards[2], "--overwrite")
    assert "the hash of the manifest's rows differs" in refusal(*shards)
    assert not (toy.folder / "merged").exists()
