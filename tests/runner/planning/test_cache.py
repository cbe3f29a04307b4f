import os
import shutil
import sys
import time

import psutil

from multiref_compass.files.digests import SETTLED_SECONDS
from tests.commands import tables
from tests.runner.toys import TOOL, Toy


def test_second_run_starts_no_worker(any_toy):
    any_toy.clips(a=["score 4", "silent"], b=["score 2", "score 3"])
    any_toy.run()
    first = tables(any_toy.output)
    any_toy.run()
    assert (any_toy.work["workers_started"], any_toy.work["tasks_cached"]) == (0, 4)
    assert tables(any_toy.output) == first


def test_new_model_costs_only_its_own_rows(toy):
    toy.clips(a=["score 4", "score 5"])
    toy.run()
    toy.clips(a=["score 4", "score 5"], b=["score 1", "score 2"])
    toy.run()
    assert (toy.work["tasks_run"], toy.outcomes()) == (2, [4, 5, 1, 2])


def test_identical_tasks_run_once_whatever_their_names(toy):
    toy.clips(a=["score 4", "score 4"], b=["score 4", "score 2"])
    toy.run()
    assert (toy.work["tasks_run"], toy.outcomes()) == (2, [4, 4, 4, 2])
    toy.clips(renamed=["score 2"])
    toy.run("--overwrite")
    assert (toy.work["tasks_run"], toy.outcomes()) == (0, [2])


def test_overwritten_clip_is_scored_again_even_with_its_size_and_time_kept(toy):
    toy.clips(a=["score 4", "score 5"])
    time.sleep(SETTLED_SECONDS + 0.1)  # so that the first run stores the clips' digests
    toy.run()
    clip = toy.clip("p0", "a")
    before = clip.stat()
    clip.write_text("score 1")
    os.utime(clip, ns=(before.st_atime_ns, before.st_mtime_ns))
    toy.run()
    assert (toy.work["tasks_run"], toy.outcomes()) == (1, [1, 5])


def test_unchanged_clip_is_not_read_again(toy):
    size = 2**26
    toy.clips(a=["score 4" + " " * size])
    time.sleep(SETTLED_SECONDS + 0.1)

    def bytes_read():
        before = psutil.Process().io_counters().read_chars
        toy.run()
        return psutil.Process().io_counters().read_chars - before

    assert bytes_read() > size > 2 * bytes_read()


def test_clip_that_changes_while_it_is_scored_is_not_cached(toy):
    toy.clips(a=["rewrite 5"])
    toy.run(status=1)
    assert (toy.outcomes(), toy.cached_results()) == (["bad_media"], [])


def test_errors_are_not_cached(toy):
    toy.clips(a=["fail", "score 4"])
    toy.run(status=1)
    toy.run(status=1)
    assert toy.work["tasks_run"] == 1


def test_new_seed_options_or_code_are_not_served_old_results(tmp_path):
    copy = shutil.copy(TOOL, tmp_path / "tool.py")
    toy = Toy(tmp_path, {"command": [sys.executable, "./tool.py"]})
    toy.clips(a=["score 4"])

    def tasks_run(*flags):
        toy.run(*flags)
        return toy.work["tasks_run"]

    assert [tasks_run(), tasks_run(), tasks_run("--seed", "1")] == [1, 0, 1]
    toy.profile(options={"threshold": 2})
    assert tasks_run() == 1
    copy.write_text(copy.read_text() + "\n# changed\n")
    assert tasks_run() == 1


def test_damaged_entries_are_computed_again(toy):
    toy.clips(a=["score 1", "score 2", "score 3", "score 4"])
    toy.run()
    emptied, cut, altered, _ = toy.cached_results()
    emptied.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-9])
    altered.write_bytes(altered.read_bytes().replace(b'.0,"raw', b'.5,"raw'))
    toy.run()
    assert (toy.work["tasks_run"], toy.outcomes()) == (3, [1, 2, 3, 4])


def test_two_runs_can_share_a_cache(toy):
    toy.clips(a=[f"slow {1 + n / 10}" for n in range(12)])
    runs = [toy.start("--output", toy.folder / name) for name in ("one", "two")]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    toy.run()
    assert toy.work["tasks_run"] == 0
    assert tables(toy.folder / "one") == tables(toy.folder / "two") == tables(toy.output)
