import threading
from concurrent.futures import ThreadPoolExecutor

from metric_tools.storage.memo import memoised


def test_least_recently_used_values_make_room_and_an_oversized_one_is_kept():
    made = []
    upper = memoised(6, len)(lambda word: made.append(word) or word.upper())
    for word in ("aaa", "bbb", "aaa", "cc", "aaa", "bbb", "too large", "too large"):
        assert upper(word) == word.upper()
    assert made == ["aaa", "bbb", "cc", "bbb", "too large"]


def test_equal_calls_wait_for_the_first():
    made, all_asking = [], threading.Barrier(4)

    @memoised(1)
    def slow():
        made.append(threading.Event().wait(0.05))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: (all_asking.wait(), slow()), range(4)))
    assert len(made) == 1
