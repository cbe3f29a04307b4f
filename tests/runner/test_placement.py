import os

import pytest

from multiref_compass.pool.capacity import Capacity, Gpu, Need
from tests.commands import config, records, tables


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


def test_worker_gets_the_uuid_of_the_gpu_that_was_asked_for(toy):
    program = toy.folder / "nvidia-smi"
    program.write_text("#!/bin/sh\necho '0, GPU-aaa, 16000'\necho '1, GPU-bbb, 16000'\n")
    program.chmod(0o755)
    toy.profile(gpu_memory_gb=1)
    toy.clips(a=["inspect"])
    toy.run("--gpus", "1", env={"PATH": f"{toy.folder}:{os.environ['PATH']}"})
    assert records(toy.output)[0]["details"]["variables"]["CUDA_VISIBLE_DEVICES"] == "GPU-bbb"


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
