"""The column `seed`, from the manifest's checks to a merged run."""

import pytest

from multiref_compass.manifest.checks import check_samples
from multiref_compass.manifest.sample import Sample
from multiref_compass.protocols.multiref.paste_penalties import read_paste_penalties
from tests.commands import records, run, table, tables, write_manifest

DISGUISE = "share a prompt and its references"


def warnings(*rows):
    defaults = {"model_name": "m", "prompt": "A cat.", "video_path": __file__}
    return "\n".join(check_samples([Sample(**defaults | row) for row in rows], "clips.csv"))


def test_ids_that_share_a_prompt_and_references_are_seeds_in_disguise():
    found = warnings({"sample_id": "p-0"}, {"sample_id": "p-1"})
    assert DISGUISE in found
    assert found.endswith(": p-0 = p-1")


@pytest.mark.parametrize(
    "other",
    [
        {"prompt": "A dog."},
        {"reference_image_paths": [__file__]},
        {"reference_video_path": [__file__]},
        {"reference_audio_path": __file__},
        {"sample_id": "p", "seed": "1"},
    ],
)
def test_other_rows_are_not_taken_for_seeds(other):
    assert DISGUISE not in warnings({"sample_id": "p"}, {"sample_id": "q"} | other)


def test_seeds_hide_no_lacking_prompt_and_a_lacking_seed_is_named():
    rows = {"full": ["p0", "p1", "q0", "q1"], "one": ["p0", "p1"], "short": ["p0", "p1", "q0"]}
    found = warnings(
        *(
            {"model_name": model, "sample_id": prompt, "prompt": prompt, "seed": seed}
            for model, own in rows.items()
            for prompt, seed in own
        )
    )
    assert [line.rpartition(": ")[2] for line in found.splitlines()] == ["one (1)", "short (q)"]


@pytest.fixture
def seeded(toy):
    rows = []
    for prompt, seed, score in [("p", "0", 2), ("q", "0", 5), ("p", "01", 4)]:
        clip = toy.folder / f"{prompt}-{seed}.mp4"
        clip.write_text(f"score {score}")
        row = {"sample_id": prompt, "model_name": "m", "prompt": prompt, "video_path": clip}
        rows.append(row | {"seed": seed})
    write_manifest(toy.manifest, rows)
    return rows


def test_shards_keep_a_prompts_seeds_together_and_merge_into_the_whole_run(toy, seeded):
    shards = [toy.folder / "1", toy.folder / "2"]
    for shard in shards:
        toy.run("--shard", f"{shard.name}/2", "--output", shard)
    assert [record["seed"] for record in records(shards[0])] == ["0", "01"]
    run("merge", *shards, "--output", toy.folder / "merged")
    toy.run()
    assert tables(toy.folder / "merged") == tables(toy.output)
    [summary] = table(toy.output / "metrics/toy/model_summary.csv")
    assert (summary["mean_score"], summary["num_scored"]) == ("4.000000", "3")

    write_manifest(toy.manifest, [row | {"seed": f"new {row['seed']}"} for row in seeded])
    toy.run("--overwrite")
    assert toy.work["tasks_run"] == 0


def test_each_seed_has_its_own_paste_penalty(tmp_path):
    path = tmp_path / "paste.csv"
    path.write_text("sample_id,model_name,seed,paste_penalty\np,m,0,0.5\np,m,1,1\np,m,,0.7\n")
    penalties = read_paste_penalties(path)
    found = [penalties(Sample(sample_id="p", model_name="m", seed=seed)) for seed in "012"]
    assert [r.output and r.output["paste_penalty"] for r in found] == [0.5, 1, None]
