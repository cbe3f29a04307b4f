import contextlib

import psutil
import pytest

from multiref_compass.catalogue.programs import tool
from tests.commands import start, wait_until
from tests.workers import ROOT


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(("killed", "status"), [(False, 0), (True, -9)], ids=["done", "killed"])
def test_run_leaves_no_process_of_apptainers(apptainer, tmp_path, killed, status):
    apptainer.prepare(tool("brisque"))
    runner = start(
        *("evaluate", "--input", ROOT / "examples/demo.csv", "--profile", "lite"),
        *("--metrics", "visual_quality", "--runtime", "apptainer"),
        *("--output", tmp_path / "run", "--result-cache", tmp_path / "cache"),
    )
    wait_until(lambda: any(tmp_path.glob("cache/tasks/*/*/*")) or runner.poll() is not None)
    started = psutil.Process(runner.pid).children(recursive=True)
    assert len(started) >= 3  # Apptainer, its init and the tool; most often a FUSE helper too
    if killed:
        runner.kill()
    output = runner.communicate()[0]
    assert runner.returncode == status, output
    wait_until(lambda: all(map(has_ended, started)), seconds=60)
