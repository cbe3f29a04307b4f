from metric_tools.storage.memo import Memo


def test_the_least_recently_used_values_make_room():
    discarded = []
    memo = Memo(6, len, discarded.append)
    for key in ("aaa", "bbb", "aaa", "cc"):
        memo.get(key, key.upper)
    assert discarded == ["BBB"]
    assert [memo.get(key, lambda: "new") for key in ("aaa", "bbb")] == ["AAA", "new"]
