from pathlib import Path

import pytest

from metric_tools.contract import Unscored
from metric_tools.media.by_content import memoised_by_content


def put(path, text):
    path.with_name("next").write_text(text)
    path.with_name("next").replace(path)


def test_equal_files_are_read_once(tmp_path):
    reads = []
    read = memoised_by_content(4, lambda path, kind: reads.append(kind) or Path(path).read_text())
    for name, kind in [("a", "picture"), ("b", "picture"), ("b", "video")]:
        put(tmp_path / name, "A")
        assert read(str(tmp_path / name), kind) == "A"
    assert reads == ["picture", "video"]


def test_file_that_is_swapped_after_its_hash_leaves_nothing_under_that_hash(tmp_path):
    path, intruders = tmp_path / "reference", ["B"]

    def embed(_):
        if intruders:
            put(path, intruders.pop())
        return path.read_text()

    put(path, "A")
    read = memoised_by_content(4, embed)
    with pytest.raises(Unscored, match="changed while"):
        read(str(path))
    put(path, "A")
    assert read(str(path)) == "A"
