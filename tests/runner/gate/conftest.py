import pytest

from tests.run_folders import write_run

METRIC = "visual_task_following"


@pytest.fixture
def runs(tmp_path):
    """Writes a baseline and a candidate, each from one metric's cells or a dict of them."""

    def write(baseline, candidate, old=None, new=None):
        for name, cells, run in [("old", baseline, old), ("new", candidate, new)]:
            metrics = cells if isinstance(cells, dict) else {METRIC: cells}
            write_run(tmp_path / name, {m: {name: c} for m, c in metrics.items()}, **run or {})
        return tmp_path / "old", tmp_path / "new"

    return write
