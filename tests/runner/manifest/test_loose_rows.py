"""The ids of rows that come from Python with none."""

import cProfile

import pytest

from multiref_compass.manifest.loose_rows import read_rows


def test_rows_share_an_id_only_if_they_ask_the_same_of_different_models():
    rows = [("a", "cat"), ("a", "dog"), ("b", "dog"), ("b", "dog"), ("b", "cat"), ("a", "dog")]
    given = [{"video_path": f"{model}/v.mp4", "prompt": prompt} for model, prompt in rows]
    samples = read_rows([*given, {"video_path": "c/x.mp4", "sample_id": "v#3"}])
    assert [s.sample_id for s in samples] == ["v", "v#2", "v#2", "v#4", "v", "v#4", "v#3"]


@pytest.mark.parametrize(
    "row",
    [
        lambda n: {"video_path": f"out/{n}/video.mp4", "prompt": f"Prompt {n}"},
        lambda n: {"video_path": f"out/{n}/video.mp4", "model_name": "m"},
    ],
    ids=["prompts differ", "one model"],
)
def test_work_grows_in_step_with_the_rows(row):
    def calls(count):
        with cProfile.Profile() as profile:
            read_rows(map(row, range(count)))
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(1000) < 4.2 * calls(250)
