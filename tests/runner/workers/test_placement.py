import os

import pytest

from multiref_compass.workers.capacity import Capacity, Need, usable_cores, usable_memory_gb
from multiref_compass.workers.gpus import Gpu
from tests.commands import config, records, tables

TWO_GPUS = "echo '0, GPU-aaa, 16000'; echo '1, GPU-bbb, 16000'"


def placed(capacity, need, most=20):
    places = []
    while len(places) < most and (place := capacity.place(need, places)):
        places.append(place)
    return places


@pytest.mark.parametrize(
    ("capacity", "need", "count"),
    [
        (Capacity(cores=8, memory_gb=64), Need(2, 2, 0), 4),
        (Capacity(cores=8, memory_gb=5), Need(2, 2, 0), 2),
        (Capacity(cores=8, memory_gb=64, workers=3), Need(2, 2, 0), 3),
        (Capacity(cores=8, memory_gb=64, workers=16), Need(2, 2, 0), 4),
        (Capacity(cores=1, memory_gb=1), Need(2, 2, 0), 1),
    ],
)
def test_workers_fill_the_machine_and_no_more(capacity, need, count):
    assert len(placed(capacity, need)) == count


def test_remote_judge_has_a_place_on_a_full_machine():
    capacity = Capacity(cores=2, memory_gb=64, workers=1)
    assert capacity.place(Need(0, 0.5, 0), placed(capacity, Need(2, 2, 0)))


def test_workers_spread_over_gpus_within_their_memory():
    capacity = Capacity(64, 256, [Gpu("0", "A", 10), Gpu("1", "B", 5)])
    assert [place.gpu.uuid for place in placed(capacity, Need(2, 2, 4))] == ["A", "B", "A"]


@pytest.mark.parametrize(
    ("listing", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "50000 100000", "job/memory.max": 2**28}),
        (
            "4:memory:/job/step\n3:cpu,cpuacct:/job\n2:pids:/",
            {
                "cpu,cpuacct/job/cpu.cfs_quota_us": 100000,
                "cpu,cpuacct/job/cpu.cfs_period_us": 100000,
                "memory/job/memory.limit_in_bytes": 2**28,
            },
        ),
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_limits_of_a_job_or_container_hold(tmp_path, listing, files):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")

    write("proc/self/cgroup", listing)
    write("sys/fs/cgroup/job/step/cpu.max", "max 100000")
    write("sys/fs/cgroup/job/step/memory.max", "max")
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", -1)
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", 100000)
    assert usable_cores(tmp_path) == len(os.sched_getaffinity(0))
    for name, content in files.items():
        write(f"sys/fs/cgroup/{name}", content)
    assert (usable_cores(tmp_path), usable_memory_gb(tmp_path)) == (1, 0.25)


def run_beside_gpus(toy, *flags, visible=None, status=0, script=TWO_GPUS):
    toy.profile(gpu_memory_gb=1)
    toy.clips(a=["inspect"])
    variables = toy.nvidia_smi(script) | {"CUDA_VISIBLE_DEVICES": visible}
    return toy.run(*flags, status=status, env=variables).output


@pytest.mark.parametrize(
    ("flags", "visible", "given"),
    [
        (("--gpus", "1"), None, "GPU-bbb"),
        (("--gpus", "1"), "7", "GPU-bbb"),
        ((), None, "GPU-aaa"),
        ((), " 1", "GPU-bbb"),
        ((), "GPU-b", "GPU-bbb"),
        (("--gpus", "all"), "MIG-ccc", "MIG-ccc"),
        ((), "-1", ""),
        (("--gpus", "none"), "0", ""),
    ],
)
def test_worker_gets_the_uuid_of_the_gpu_that_was_asked_for(toy, flags, visible, given):
    run_beside_gpus(toy, *flags, visible=visible)
    assert records(toy.output)[0]["details"]["variables"]["CUDA_VISIBLE_DEVICES"] == given


@pytest.mark.parametrize(
    ("flags", "visible", "cause"),
    [
        (("--gpus", "0,2"), None, "--gpus: there is no GPU 2; nvidia-smi lists 0, 1"),
        ((), "2", "CUDA_VISIBLE_DEVICES: there is no GPU 2"),
        (("--gpus", "all"), "", "CUDA_VISIBLE_DEVICES hides them all"),
    ],
)
def test_gpu_that_is_asked_for_and_absent_is_refused(toy, flags, visible, cause):
    assert cause in run_beside_gpus(toy, *flags, visible=visible, status=2)


def test_broken_driver_is_said(toy):
    output = run_beside_gpus(toy, script="echo 'Driver/library version mismatch'; exit 18")
    assert "nvidia-smi fails: Driver/library version mismatch" in output


def test_results_are_the_same_for_any_number_of_workers(toy):
    toy.profile(memory_gb=0.1)
    toy.clips(a=[f"slow {1 + n / 10}" for n in range(24)])
    for workers in (1, 2):
        folder = toy.folder / str(workers)
        toy.run("--workers", workers, "--output", folder, "--result-cache", folder / "cache")
        assert config(folder)["work"]["workers_started"] == workers
    assert tables(toy.folder / "1") == tables(toy.folder / "2")


def test_extra_worker_that_cannot_start_costs_no_row(toy):
    toy.profile(memory_gb=0.1, options={"only_once": str(toy.folder / "started")})
    toy.clips(a=[f"slow {1 + n / 10}" for n in range(24)])
    assert "going on with the workers that started" in toy.run("--workers", 2).output
    assert toy.work["workers_started"] == 2


def test_tool_that_only_waits_gets_one_worker(toy):
    toy.profile(threads=0)
    toy.clips(a=[f"score {1 + n / 10}" for n in range(40)])
    toy.run()
    assert toy.work["workers_started"] == 1
