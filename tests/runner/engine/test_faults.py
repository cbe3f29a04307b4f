import random
import signal
import time

import psutil
import pytest

from multiref_compass.runtimes.docker import LABEL
from tests.commands import config, records, run, tables, wait_until
from tests.runner.toys import Toy


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", "exited with status 7"),
        ("killed", "want of memory"),
        ("hang", "gave no answer in 2 s"),
        ("garbage", "printed what is not a response"),
        ("score 9", "less than or equal to 5"),
    ],
)
def test_faulty_worker_costs_only_the_row_that_caused_it(any_toy, fault, cause):
    any_toy.clips(a=["score 1", fault, "score 2", "score 3", "score 4"])
    any_toy.run("--timeout", 2 if fault == "hang" else 600, status=1)
    assert any_toy.outcomes() == [1, "worker_crashed", 2, 3, 4]
    assert cause in records(any_toy.output)[1]["reason"]


def test_worker_that_cannot_start_fails_its_metric_once(any_toy):
    any_toy.profile(options={"broken": True})
    any_toy.clips(a=["score 1", "score 2", "score 3"])
    output = any_toy.run(status=1).output
    [log] = (any_toy.output / "logs").iterdir()
    assert any_toy.outcomes() == ["cannot_start"] * 3
    assert output.count("cannot start") == 1
    assert str(log) in output and "(libtoy.so: cannot open shared object file)" in output


def test_ctrl_c_writes_partial_tables_and_the_next_run_finishes(any_toy):
    any_toy.clips(a=["score 1", "score 2", "hang"])
    process = any_toy.start()
    wait_until(lambda: len(any_toy.cached_results()) == 2)
    time.sleep(0.5)  # the last result is stored a moment before it is noted
    process.send_signal(signal.SIGINT)
    assert (process.communicate(), process.returncode)[1] == 130
    assert any_toy.outcomes() == [1, 2, "interrupted"]
    assert "interrupted" in (any_toy.output / "metrics/toy/ranking.md").read_text()

    any_toy.clip("p2", "a").write_text("score 3")
    any_toy.run()
    assert (any_toy.work["tasks_run"], any_toy.outcomes()) == (1, [1, 2, 3])


def containers_of(docker, process):
    return docker.client.api.containers(all=True, filters={"label": f"{LABEL}={process.pid}"})


def test_killed_runner_leaves_no_hung_container(contained_toy, docker):
    contained_toy.clips(a=["score 1", "hang"])
    process = contained_toy.start()
    wait_until(contained_toy.cached_results)
    assert containers_of(docker, process)
    process.kill()
    process.communicate()
    wait_until(lambda: not containers_of(docker, process), 60)


def test_killed_runner_leaves_no_hung_process(toy):
    toy.clips(a=["score 1", "hang"])
    process = toy.start()
    wait_until(toy.cached_results)
    children = psutil.Process(process.pid).children()
    process.kill()
    process.communicate()

    def is_alive(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert children
    wait_until(lambda: not any(map(is_alive, children)), 60)


ROWS = 16


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, toy_image):
    toy = Toy(tmp_path_factory.mktemp("kill"), {"image": toy_image}, "docker")
    toy.clips(**{m: [f"slow {2 + n / 10} {m}" for n in range(ROWS // 2)] for m in "ab"})
    started = time.monotonic()
    toy.start().communicate()
    return toy, time.monotonic() - started


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.sweep) for seed in range(1, 20))]
)
def test_run_killed_at_a_random_moment_resumes_to_the_same_tables(undisturbed, docker, seed):
    toy, seconds = undisturbed
    output, cache = toy.folder / f"run{seed}", toy.folder / f"cache{seed}"
    places = ("--output", output, "--result-cache", cache)
    process = toy.start(*places)
    time.sleep(random.Random(seed).uniform(0, seconds))
    process.kill()
    process.communicate()
    wait_until(lambda: not containers_of(docker, process), 60)
    finished = len(list(cache.glob("tasks/*/*/[!.]*")))
    toy.run(*places)
    assert config(output)["work"]["tasks_run"] == ROWS - finished
    assert tables(output) == tables(toy.output)


def test_full_disk_is_a_clear_refusal_and_loses_nothing(toy):
    toy.clips(a=[f"score {1 + n / 100}" for n in range(200)])
    process = toy.start(file_size_limit=10_000)
    assert "free some space and run again" in process.communicate()[0]
    assert process.returncode == 2
    assert not (toy.output / "metrics").exists()
    kept = len(toy.cached_results())
    toy.run()
    assert 0 < kept == 200 - toy.work["tasks_run"]


def test_second_run_into_a_busy_folder_is_refused(toy):
    toy.clips(a=["score 1", "hang"])
    process = toy.start()
    wait_until(toy.cached_results)
    assert "another run is writing" in toy.run(status=2).output
    assert "has not finished" in run("merge", toy.output, "--output", toy.cache, status=2).output
    process.terminate()
    assert (process.communicate(), process.returncode)[1] == 130


def test_reused_folder_keeps_no_stale_table_and_keeps_the_users_files(toy):
    toy.clips(a=["score 1"])
    toy.run("--metrics", "toy,toy_two")
    (toy.output / "notes.txt").write_text("mine")
    toy.run("--overwrite")
    assert [path.name for path in (toy.output / "metrics").iterdir()] == ["toy"]
    assert (toy.output / "notes.txt").read_text() == "mine"
