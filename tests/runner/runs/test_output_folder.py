"""A run removes what an earlier run wrote, and nothing else."""

import json

import pytest

from tests.commands import config, records, run, write_manifest

USERS = (
    *("artifacts/mine.png", f"artifacts/{'a' * 32}.png", "logs/train.log", "logs/train-1.log"),
    *("metrics/fvd/scores.csv", "metrics/fvd/per_sample.csv", "metrics/toy/notes.md"),
    *("metrics/entity_fidelity/paste_artifact_per_sample.csv", "metrics/toy/questions.csv"),
    *("report_data/mine.txt", ".download.partial"),
)


def put(folder, *names, text="mine"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def finished(toy):
    toy.clips(a=["draw 4"])
    toy.run()
    return toy


def test_users_files_outlive_a_rerun(finished):
    put(finished.output, *USERS)
    finished.run("--metrics", "toy_two", "--overwrite")
    assert {name: (finished.output / name).read_text() for name in USERS} == dict.fromkeys(
        USERS, "mine"
    )


@pytest.mark.parametrize("lists_logs", [True, False], ids=["this release", "release 0.1.0"])
def test_rerun_leaves_nothing_of_the_earlier_run(toy, lists_logs):
    toy.profile(steps=["checklist", "paste_artifact"])
    toy.clips(a=["draw 4"])
    toy.run()
    if not lists_logs:
        stored = {key: value for key, value in config(toy.output).items() if key != "logs"}
        (toy.output / "run_config.json").write_text(json.dumps(stored))
    toy.profile()
    toy.clips(a=["score 4"])
    fresh = toy.folder / "fresh"
    for output in (toy.folder / "to fill the cache", toy.output, fresh):
        toy.run("--metrics", "toy_two", "--output", output, "--overwrite")
    left, new = ({p.relative_to(run) for p in run.rglob("*")} for run in (toy.output, fresh))
    assert left == new


@pytest.mark.parametrize("is_ours", [False, True], ids=["the user's clip", "our own picture"])
def test_file_that_a_row_names_is_never_removed(finished, is_ours):
    name = records(finished.output)[0]["artifacts"]["frame"] if is_ours else "artifacts/a.mp4"
    put(finished.output, name, text="score 2")
    row = {"sample_id": "p0", "model_name": "a", "video_path": finished.output / name}
    write_manifest(finished.manifest, [row])
    finished.run()
    assert finished.outcomes() == [2]


def test_cache_inside_the_run_folder_is_kept(finished):
    for cached in (0, 1):
        finished.run("--result-cache", finished.output / "artifacts/cache")
        assert finished.work["tasks_cached"] == cached


@pytest.mark.parametrize("name", ["checklists.json", "metrics/toy_two/ranking.md"])
def test_users_file_with_one_of_our_names_is_refused_before_anything_is_removed(finished, name):
    put(finished.output, name)
    before = files(finished.output)
    assert name in finished.run("--metrics", "toy_two", status=2).output
    assert files(finished.output) == before


def test_worker_never_writes_into_a_log_that_is_not_its_own(finished):
    [ours] = config(finished.output)["logs"]
    other = finished.output = finished.folder / "other"
    put(other, f"logs/{ours}")
    for text in ("crash", "score 1"):
        finished.clips(a=[text])
        finished.run(status=int(text == "crash"))
        assert ours not in config(other)["logs"]
        assert (other / "logs" / ours).read_text() == "mine"


def test_names_in_a_folder_from_someone_else_lead_nowhere(finished):
    put(finished.folder, "ranking.md")
    foreign = {"metrics": ["toy", "../.."], "logs": ["../../ranking.md"]}
    (finished.output / "run_config.json").write_text(json.dumps(config(finished.output) | foreign))
    finished.run()
    assert (finished.folder / "ranking.md").exists()


def test_merge_keeps_users_files_and_copies_only_the_shards_pictures(toy):
    toy.clips(a=["draw 4", "draw 3"])
    shards = [toy.folder / f"shard{n}" for n in (1, 2)]
    for number, shard in enumerate(shards, 1):
        toy.run("--shard", f"{number}/2", "--output", shard)
        put(shard, "artifacts/mine.png", text="the shard's")
    run("merge", *shards, "--output", toy.output)
    put(toy.output, *USERS)
    run("merge", *shards, "--output", toy.output)
    assert {(toy.output / name).read_text() for name in USERS} == {"mine"}
    assert all((toy.output / r["artifacts"]["frame"]).exists() for r in records(toy.output))


def test_first_run_leaves_someone_elses_metrics_alone(toy):
    toy.clips(a=["score 1"])
    put(toy.output, "metrics/results.csv")
    toy.run()
    assert (toy.output / "metrics/results.csv").read_text() == "mine"


def test_manifest_is_kept_among_the_logs_and_refused_under_one_of_our_names(finished):
    finished.manifest = finished.manifest.rename(finished.output / "logs/mine.csv")
    finished.run()
    finished.manifest = finished.manifest.rename(finished.output / "leaderboard.csv")
    assert "copy it out" in finished.run(status=2).output
    assert finished.manifest.exists()
