"""release_2 is what release 0.2.0 wrote in /data, in the formats that it added. Never edit it.

The raters' files are downloads from its page, where a script pressed the keys.
"""

import json
import shutil
from pathlib import Path

import pytest

from metric_tools.judge.journal import Journal
from multiref_compass import InputError
from multiref_compass.leaderboard import write_tables
from multiref_compass.probe.folder import PROBE
from tests.commands import run, table


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("release_2"), tmp_path / "data")


def assert_kept(earlier, rows):
    assert [{column: row[column] for column in earlier[0]} for row in rows] == earlier


@pytest.mark.parametrize("name", ["rated", "gated"], ids=["seeds and a companion", "stopped early"])
def test_stored_run_gives_every_column_that_it_had(stored, name):
    earlier = {path: table(path) for path in stored.glob(f"{name}/**/*.csv")}
    assert earlier
    for path in earlier:
        path.unlink()
    write_tables(stored / name)
    for path, rows in earlier.items():
        assert_kept(rows, table(path))


def test_raters_files_are_read_through_their_keys(stored):
    said = run("agreement", stored / "rated", "--labels", *stored.glob("answers/*")).stdout
    assert "| visual_quality | 8 | 0.451 | -0.970 to 0.996 | 7 | 0 | 0.625 |" in said
    assert "| visual_quality | ratings | 2 | 7 | 0.140 |" in said


def test_verdict_keeps_its_keys(stored):
    earlier = json.loads((stored / "compared.json").read_text())
    sides = (stored / "baseline", stored / "gated", "--margin", "0.01")
    run("compare", *sides, "--json", stored / "now.json", status=3)
    now = json.loads((stored / "now.json").read_text())
    assert earlier.keys() <= now.keys()
    was, found = (verdict["metrics"]["visual_quality"] for verdict in (earlier, now))
    assert {key: found[key] for key in was} == pytest.approx(was)


def test_history_keeps_its_columns(stored):
    run("history", stored / "rated", "--output", stored / "again", "--order", "base,blurry")
    earlier, now = (table(stored / name / "history.csv") for name in ("history", "again"))
    assert earlier[0].keys() <= now[0].keys()


def test_probes_folder_is_known_as_ours(stored):
    PROBE.check(stored / "probed", [])
    (stored / "probed/probe.json").unlink()
    with pytest.raises(InputError, match="which no probe wrote"):
        PROBE.check(stored / "probed", [])


def test_batch_job_and_its_paid_reply_can_be_collected(stored):
    journal = Journal(stored / "batches")
    [job] = journal.jobs()
    assert (job.id, job.keys, job.files) == ("batches/1", ["a", "b"], ["files/1"])
    assert (journal.reply("a").text, journal.reply("a").tier) == ('{"score": 4}', "batch")
