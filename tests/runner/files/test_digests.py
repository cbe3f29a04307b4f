from metric_tools.storage.store import file_digest
from multiref_compass.files import digests


def test_hash_of_a_file_that_was_swapped_meanwhile_is_not_stored(tmp_path, monkeypatch):
    """Swapping the folders leaves the files' own times as they were."""
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
    path = str(tmp_path / "a/file")

    def swap():
        for old, new in ("ac", "ba", "cb"):
            (tmp_path / old).rename(tmp_path / new)

    monkeypatch.setenv("MULTIREF_COMPASS_CACHE_ROOT", str(tmp_path / "cache"))
    monkeypatch.setattr(digests, "SETTLED_SECONDS", -1)
    with monkeypatch.context() as racing:
        racing.setattr(digests, "file_digest", lambda path: swap() or file_digest(path))
        digests.FileDigests().of(path)
    swap()
    assert digests.FileDigests().of(path) == file_digest(path)
