"""What the parity suites share: synthetic checkpoints, and the comparison with upstream."""

import tempfile
from pathlib import Path

import pytest

from multiref_compass.catalogue import programs
from multiref_compass.runtimes import Launch


def make_checkpoint(venv, shared, tool, name, path):
    """Write the synthetic checkpoint `name` to `path`, unless it exists; returns the path."""
    path = Path(path)
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    program = programs.tool(tool)
    venv.prepare(program)
    # Written aside, so that an interrupted run leaves no half file to be taken for whole.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        scratch = Path(folder)
        log, written = scratch / "log", scratch / "checkpoint"
        words = (str(shared / "parity/synth_checkpoint.py"), name, str(written))
        channel = venv.start(Launch(program, log, scratch, python_arguments=words))
        try:
            list(channel.lines())
        finally:
            ending = channel.stop()
        assert ending == "exited with status 0", f"{ending}:\n{log.read_text()}"
        written.replace(path)
    return path


def assert_matches(summary, golden, tolerance):
    """Two fingerprints of a tensor agree within `tolerance` times the golden's deviation."""
    assert summary["shape"] == golden["shape"], f"shape {summary['shape']}, not {golden['shape']}"
    allowed = tolerance * golden["std"]
    for key in ("mean", "std", "first", "probe"):
        assert summary[key] == pytest.approx(golden[key], rel=0, abs=allowed), (
            f"{key} of the {golden['shape']} tensor is {summary[key]}; "
            f"upstream's is {golden[key]}, and {allowed:.1e} is allowed"
        )
