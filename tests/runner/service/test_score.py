import json

import pytest

from tests.commands import run


@pytest.fixture
def score(toy, monkeypatch):
    def score(*arguments, status=0, metrics="toy"):
        flags = ("--profile", "toy.yaml", "--result-cache", toy.cache, "--runtime", "venv")
        return run("score", *arguments, "--metrics", metrics, *flags, status=status)

    monkeypatch.chdir(toy.folder)
    return score


def test_folder_gives_its_videos_in_natural_order_with_scores_and_reasons(toy, score):
    toy.clips(**{"step-10": ["silent"], "step-2": ["score 4", "fail"], ".trash": ["score 1"]})
    printed = score("clips", "clips/step-2/p0.mp4", status=1).stdout
    assert printed.split("\n\n")[:3] == [
        "clips/step-2/p0.mp4\n  toy  4.00     raw 8",
        "clips/step-2/p1.mp4\n  toy  error    bad_media: it is not a clip",
        "clips/step-10/p0.mp4\n  toy  skipped  output_missing: no sound",
    ]
    assert printed.split("\n\n")[3] == "Scores are 1-5, and higher is better. toy: Toy.\n"


def test_json_is_all_of_stdout_and_the_prompt_and_references_reach_the_tool(toy, score):
    toy.profile(steps=["checklist"])
    toy.clips(a=["score 4"])
    (toy.folder / "a, b.png").write_text("picture")

    def answers(*flags):
        printed = score("clips", "--json", *flags, metrics="toy,entity_fidelity").stdout
        [clip] = json.loads(printed)["clips"]
        assert clip["video_path"] == "clips/a/p0.mp4"
        return clip["metrics"]

    found = answers("--prompt", "Rain.", "--reference-image", "a, b.png")
    assert found["toy"]["details"]["inputs"] == {"checklist": {"audio": ["Rain."]}}
    assert found["entity_fidelity"]["score"] == 4
    bare = answers("--prompt", "Sun.")["entity_fidelity"]
    assert (bare["score"], bare["status"], bare["code"]) == (None, "skipped", "not_applicable")


def test_paths_that_hold_nothing_are_refused(toy, score):
    toy.clips(a=["score 4"], b=[None])
    assert "no.mp4: there is no such file" in score("no.mp4", status=2).stderr
    assert "clips/b holds no video" in score("clips/b", status=2).stderr
    refusal = score("clips", "--reference-audio", "no.wav", status=2).stderr
    assert "the reference no.wav is not a file" in refusal
