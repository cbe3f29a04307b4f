import os

import pytest

from metric_tools.storage.store import Store, digest
from tests.commands import run


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(tmp_path / "root"))
    monkeypatch.delenv("MULTIREF_COMPASS_MODEL_CACHE", raising=False)
    return tmp_path / "root"


def stored(folder, used):
    """An entry of 100 KB, last used at this time."""
    key = digest(used)
    Store(folder).put(key, os.urandom(100_000))
    os.utime(path := folder / "v1" / key[:2] / key, (used, used))
    return path


def written(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("something")
    return path


def test_least_recently_used_go_first_and_paid_replies_only_by_name(root):
    reply = stored(root / "results/replies", 1)
    old, middle = stored(root / "served/tasks", 2), stored(root / "results/tasks", 3)
    new = stored(root / "digests", 4)
    assert "judge replies" in run("cache").output
    assert "Would delete 3 files" in run("cache", "prune", "--max-size", 0, "--dry-run").output
    assert "only --judge-replies" in run("cache", "prune", "--max-size", "250KB").output
    assert [path.exists() for path in (reply, old, middle, new)] == [True, False, True, True]
    run("cache", "prune", "--max-size", "250KB", "--judge-replies")
    assert [path.exists() for path in (reply, middle, new)] == [True, False, True]
    run("cache", "prune", "--max-size", 0)
    assert [path.exists() for path in (reply, new)] == [True, False]
    run("cache", "prune", "--max-size", 0, "--judge-replies")
    assert not reply.exists()


def test_only_what_we_wrote_is_deleted(root, tmp_path):
    key, cache = digest("a"), root / "results"
    ours = [written(cache / f"clips/{key}/a.mov"), written(root / f"playable/{key}.mp4")]
    names = ["notes.txt", "tasks/notes.txt", "tasks/v1/ab/notes", "clips/a.mov", "clips/mine/a.mov"]
    names += [f"replies/claims/{key}", f"versions/v1/ab/{key}", "../models/owner/repo/file"]
    others = [written(cache / name) for name in names] + [written(tmp_path / "elsewhere" / key)]
    (cache / "tasks/v1/cd").symlink_to(tmp_path / "elsewhere")
    (link := cache / "tasks/v1/ab" / key).symlink_to(others[-1])
    run("cache", "prune", "--max-size", 0, "--judge-replies")
    assert not any(path.exists() for path in (*ours, ours[0].parent))
    assert all(path.exists() for path in (*others, link))


def test_named_cache_is_pruned_alone_and_a_run_then_scores_again(root, toy):
    toy.clips(a=["score 4"])
    toy.run()
    other = stored(root / "results/tasks", 1)
    run("cache", "--result-cache", toy.cache, "prune", "--max-size", 0)
    toy.run()
    assert toy.work["tasks_run"] == 1 and toy.outcomes() == [4] and other.exists()


def test_size_needs_its_unit(root):
    assert "500MB" in run("cache", "prune", "--max-size", 5, status=2).output
