"""What every tool must do under every runtime. One worker serves all tests of a pair."""

import json
from types import SimpleNamespace

import pytest

from metric_tools.contract import VERSION, Description
from metric_tools.serving.spec import tool_spec
from multiref_compass.catalogue.programs import tool_names
from tests.judge_server import JudgeServer
from tests.workers import ROOT, SYNTHETIC, fetch_weights, serving

pytestmark = pytest.mark.tools

MEDIA = ROOT / "examples/media"
SAMPLE = {
    "video_path": MEDIA / "faithful/demo_board1_001.mp4",
    "prompt": 'A timer beeps. @Image1 says, "The weather is clear."',
    "reference_image_paths": [MEDIA / f"references/{n}.jpg" for n in ("astronaut", "launch_pad")],
    "reference_json_path": MEDIA / "references/demo_board1_001.json",
    "reference_audio_path": MEDIA / "references/woman.wav",
}
# Building or converting an image takes minutes, and the torch images differ only in their locks.
# So the sweep has most pairs, and all of the three slowest tools, which the goldens also run.
SLOW_UNDER_VENV = {"audiobox", "dover", "judge", "local_judge", "syncnet"}
QUICK = {
    "venv": set(tool_names()) - SLOW_UNDER_VENV,
    "docker": ["brisque", "audiobox", "judge"],
    "apptainer": ["brisque"],
}
PAIRS = [
    pytest.param(
        (name, runtime),
        id=f"{name}-{runtime}",
        marks=[pytest.mark.sweep] * (name not in QUICK[runtime]),
    )
    for name in tool_names()
    for runtime in ("venv", "docker", "apptainer")
]


@pytest.fixture(scope="module", params=PAIRS)
def tool(request, tmp_path_factory):
    name, runtime = request.param
    scratch = tmp_path_factory.mktemp("a folder, with: 标点")
    models = request.getfixturevalue("reference_models") if name in SYNTHETIC else None
    if models is None:
        fetch_weights(name)
    runtime = request.getfixturevalue(runtime)
    with JudgeServer() as server, serving(runtime, name, [MEDIA, scratch], models) as ask:
        by_tool = {
            "judge": {"judge": "openai:any", "base_url": server.url},
            "entity": {"frames": 2},
        }
        options = by_tool.get(name, {})
        description = Description(**ask("describe", options).output)
        task = description.tasks[0]
        yield SimpleNamespace(
            spec=tool_spec(name),
            description=description,
            worker=ask.worker,
            scratch=scratch,
            options=options,
            ask=ask,
            score=lambda **changes: ask(task, options, **SAMPLE | changes),
        )


def test_describe_is_the_handshake(tool):
    assert tool.description.contract == VERSION
    assert tool.description.backend
    assert tool.description.device in ("cpu", "cuda")


def test_every_task_declares_its_method_version(tool):
    assert set(tool.description.tasks) == set(tool.spec.methods)


def test_clip_is_scored_from_one_to_five(tool):
    response = tool.score()
    assert response.status == "scored", response.reason
    assert 1 <= response.score <= 5
    assert response.raw_score is not None


@pytest.mark.parametrize(
    "line",
    [b"not JSON", b'{"task": 1, "x": }', b"[]", b"{}", b"\xff\xfe", b'{"task": "no such task"}'],
)
def test_bad_request_is_an_error_and_the_worker_lives_on(tool, line):
    tool.worker.channel.write(line + b"\n")
    assert tool.worker.receive(60).code == "bad_request"
    assert tool.ask("describe", tool.options).status == "done"


def test_unknown_option_is_refused(tool):
    assert "sed: Extra inputs" in tool.ask("describe", {"sed": 1}).reason


def test_requests_may_be_pretty_printed_and_are_matched_by_id(tool):
    requests = [{"id": name, "task": "describe"} for name in "abc"] + [{"task": "describe"}]
    tool.worker.channel.write("".join(json.dumps(r, indent=2) + "\n" for r in requests).encode())
    assert {tool.worker.receive(60).id for _ in requests} == {"a", "b", "c", None}


@pytest.mark.parametrize("damage", ["absent", "empty", "cut", "text"])
def test_broken_clip_is_an_error_with_a_plain_reason(tool, damage):
    whole = SAMPLE["video_path"].read_bytes()
    clip = tool.scratch / f"{damage}.mp4"
    if damage != "absent":
        clip.write_bytes({"empty": b"", "cut": whole[: len(whole) // 2], "text": b"Hello"}[damage])
    response = tool.score(video_path=clip)
    assert (response.status, response.code) == ("error", "bad_media")
    assert response.reason.startswith(f"{damage}.mp4: ")
