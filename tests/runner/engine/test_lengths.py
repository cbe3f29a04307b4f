import pytest
import yaml

import multiref_compass
from metric_tools.contract import Response
from multiref_compass.planning.shortfall import Shortfall, shortfall
from tests import clips, commands


@pytest.mark.parametrize(
    ("seconds", "duration", "rivals", "owed"),
    [
        (0.3, None, [2.5, 2.5], 1.25),
        (4, None, [15, 60], None),
        (2, None, [2, 30], None),
        (1, None, [60], 3),
        (0.3, None, [], None),
        (4.8, 5, [], None),
        (2, 8, [2], 6),
        (1, 1, [10], None),
    ],
)
def test_only_a_clip_that_is_far_too_short_owes(seconds, duration, rivals, owed):
    score = shortfall(seconds, duration, rivals).charged(Response.scored(5, 1)).score
    assert score == pytest.approx(1 + 4 * seconds / (owed or seconds))


def test_the_missing_time_counts_as_the_lowest_score():
    charged = Shortfall(1, 4).charged(Response.scored(5, 0.9, details={"flags": ["hdr"]}))
    assert (charged.score, charged.raw_score) == (2, 0.9)
    assert charged.details["flags"] == ["short_clip", "hdr"]
    assert charged.reason == "From 1.0 to 4.0 s, the clip has ended, though it must last 4.0 s."


ALWAYS_5 = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    described = {"status": "done", "output": {"contract": 1, "tasks": ["toy"]}}
    answer = described if request["task"] == "describe" else {"status": "scored", "score": 5}
    print(json.dumps({"id": request["id"], **answer}), flush=True)
"""


def test_a_rival_charges_a_cached_score_in_a_run_but_not_in_a_scorer(toy):
    backend = {"command": [*toy.program["command"][:2], "-c", ALWAYS_5]}
    profile = {"metrics": {"toy": {"owes_length": True}}, "backends": {"toy": backend}}
    (toy.folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    rows = []
    for model, frames in (("short", 10), ("long", 80)):
        clip = clips.write_clip(toy.folder / f"{model}.mp4", clips.numbered(frames), fps=20)
        rows.append(
            {"sample_id": "p", "model_name": model, "prompt": "A.", "video_path": str(clip)}
        )

    commands.write_manifest(toy.manifest, rows)
    assert "Rows that are far shorter" in toy.run().output
    assert toy.outcomes() == [2, 5]

    options = {"profile": str(toy.folder / "toy.yaml"), "result_cache": toy.cache}
    with multiref_compass.Scorer(metrics=["toy"], **options) as scorer:
        assert list(scorer.score(rows).toy) == [5, 5]
        assert list(scorer.score([row | {"duration": "4 s"} for row in rows]).toy) == pytest.approx(
            [1 + 4 / 6, 5]
        )
