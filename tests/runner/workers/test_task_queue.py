from types import SimpleNamespace

import pytest

from multiref_compass.catalogue.backend import ReadyBackend
from multiref_compass.catalogue.metrics import catalogue
from multiref_compass.planning.planner import Task
from multiref_compass.workers.capacity import Need
from multiref_compass.workers.task_queue import TaskQueue

METRICS = ["anatomical_consistency", "detail_binding", "source_correctness", "audio_task_following"]


@pytest.mark.parametrize(
    ("concurrency", "orders"),
    [(4, [0, 2, 4, 1, 6, 3, 5, 7]), (None, [0, 1, 2, 3, 4, 5, 6, 7])],
)
def test_a_remote_judge_first_sees_and_hears_a_clip_a_round_early(concurrency, orders):
    backends = [ReadyBackend(name, catalogue().metrics[name]) for name in METRICS]
    queue = TaskQueue(backends[0], Need(0, 0, 0), concurrency, most_workers=1)
    for clip in ("a.mp4", "b.mp4"):
        for backend in backends:
            queue.add(Task(backend, SimpleNamespace(video_path=clip), len(queue)), {})
    assert [queue.pop().order for _ in orders] == orders
