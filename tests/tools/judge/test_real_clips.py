import pytest

from metric_tools.protocols.multiref.material import SILENT
from metric_tools.protocols.tasks import MULTIREF_TASKS
from tests.judge_server import JudgeServer
from tests.workers import serving


@pytest.mark.sweep
@pytest.mark.parametrize("judge", ["gemini:model", "openai:model"])
def test_every_task_answers_on_every_real_clip(venv, data, judge):
    paths = sorted(data.rglob("*.mp4"))
    sample = {
        "prompt": '@Image1 says, "What a day."',
        "reference_image_paths": [data / "s2v/lawn_refs/0_woman.png"],
        "secrets": {"api_key": "sesame"},
    }
    assert paths
    with JudgeServer(record=False) as server, serving(venv, "judge", [data]) as ask:
        options = {"judge": judge, "base_url": server.url, "hears": True}
        for path in paths:
            for task in MULTIREF_TASKS:
                response = ask(task, options, video_path=path, **sample)
                answered = response.status in ("scored", "done")
                assert answered or response.reason == SILENT, (path, task)
