"""The image, judging real clips through a server on the host's loopback."""

import json
import subprocess
import uuid

import pytest
import yaml

from multiref_compass.catalogue.programs import tool
from tests.judge_server import FLAWS
from tests.workers import ROOT, serving

CATALOGUE = yaml.safe_load((ROOT / "manifests/metrics.yaml").read_text(encoding="utf-8"))
METRICS = {name: entry for name, entry in CATALOGUE["metrics"].items() if "judge" in entry}
STEPS = ["paste_artifact", "stable_speaking_frontal_face"]
pytestmark = pytest.mark.parametrize("judge", ["gemini:model", "openai:model"])


@pytest.fixture(scope="module")
def container(docker, data, folder, tmp_path_factory):
    replies = tmp_path_factory.mktemp("replies")
    with serving(docker, "judge", [data, folder], reply_cache=replies) as ask:
        yield ask


def test_every_task_runs_and_a_second_run_makes_no_call(container, server, base_url, data, judge):
    sample = {
        "video_path": data / "t2av/1-ovi.mp4",
        "prompt": '@Image1 says, "What a day."',
        "reference_image_paths": sorted((data / "s2v/lawn_refs").glob("[0-9]*.png")),
        "reference_video_path": data / "s2v/lawn_source.mp4",
    }
    options = {"judge": judge, "base_url": base_url, "hears": True}

    def run():
        tasks, secrets = [*METRICS, *STEPS], {"api_key": "sesame"}
        return {task: container(task, options, secrets=secrets, **sample) for task in tasks}

    first = run()
    assert len(METRICS) == 9
    assert [first[name].score for name in METRICS] == [5] * 9
    assert [first[name].status for name in STEPS] == ["done"] * 2
    for name, entry in METRICS.items():
        assert {"items", *entry.get("columns", [])} <= first[name].details.keys()
    assert len(server.requests) == 13  # one for each task, a checklist, and event sound's second

    second = run()
    assert len(server.requests) == 13
    assert [r.details for r in second.values()] == [r.details for r in first.values()]


def test_each_fault_ends_as_it_does_outside(container, server, folder, judge):
    outcomes = {
        **dict.fromkeys([*FLAWS, "bad_request"], "judge_failed"),
        **dict.fromkeys(["rate_limit", "overloaded", "server_error"], None),
        **dict.fromkeys(["bad_key", "forbidden"], "credentials"),
        **dict.fromkeys(["no_credit", "daily_quota"], "quota_exhausted"),
        "unknown_model": "cannot_start",
    }

    def outcome(*faults, timeout=60):
        server.faults = list(faults)
        url = f"{server.url}/{uuid.uuid4().hex}"
        options = {"judge": judge, "base_url": url, "timeout": timeout}
        sample = {"video_path": folder / "mute.mp4", "secrets": {"api_key": "sesame"}}
        return container("anatomical_consistency", options, **sample).code

    assert {fault: outcome(*[fault] * 3) for fault in outcomes} == outcomes
    assert outcome("disconnect") is None
    assert outcome(*["hang"] * 3, timeout=0.2) == "judge_failed"


def test_the_image_by_itself_reads_its_key_from_the_environment(docker, server, folder, judge):
    request = {
        "task": "anatomical_consistency",
        "sample": {"video_path": "/data/mute.mp4"},
        "options": {"judge": judge, "base_url": server.url},
    }
    command = ["docker", "run", "-i", "--rm", "--network", "host", "-v", f"{folder}:/data:ro"]
    command += ["-e", f"{judge.partition(':')[0].upper()}_API_KEY=sesame"]
    command += [docker.prepare(tool("judge"))]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    assert (json.loads(done.stdout)["score"], done.stderr) == (5, "")
    assert {"sesame", "Bearer sesame"} & set(server.requests[0].headers.values())
