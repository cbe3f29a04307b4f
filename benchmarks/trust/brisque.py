"""How often `lite`'s visual quality contradicts people. It is meant to let sound clips tie."""

import numpy as np
import pandas as pd

from benchmarks.material import shared_folder
from benchmarks.trust.row import Row, with_interval
from benchmarks.untouched import scored

METRIC, BACKEND = "visual_quality", "[Damage checks](backends/brisque.md)"
TIE = 0.25  # points


def rows():
    data = shared_folder() / "data"
    scores = scored(METRIC, ["mocha", "lips/rated"]).set_index("clip").score
    yield _generated(data / "mocha", scores)
    yield _talking_heads(data / "lips/rated", scores)


def _generated(folder, scores):
    ratings = pd.read_csv(folder / "ratings.csv").query("aspect == @METRIC")
    clips = ratings.merge(pd.read_csv(folder / "clips.csv"), on=["sample_id", "model_name"])
    clips["score"] = scores["mocha/" + clips.video_path].to_numpy()
    pairs = clips.merge(clips, on="sample_id").query("people_x > people_y")
    return Row(
        METRIC,
        BACKEND,
        f"MoChaBench's raters, on {len(clips)} generated clips; not held out",
        _figure(pairs.score_x - pairs.score_y, pairs.sample_id),
        "Only their majority is published",
    )


def _talking_heads(folder, scores):
    pairs = pd.read_csv(folder / "pairs.csv").query("question == 'render'")
    first, second = (
        scores["lips/rated/" + models + "/" + pairs.sample_id + ".mp4"].to_numpy()
        for models in (pairs.model_a, pairs.model_b)
    )
    votes = pairs[["votes_a", "votes_b"]]
    with_majority = (votes.max(axis=1) / votes.sum(axis=1)).mean()
    return Row(
        METRIC,
        BACKEND,
        f"ADTH-QA's {votes.sum(axis=1).max()} voters, on the picture of generated talking heads; "
        "not held out",
        _figure((first - second) * np.sign(pairs.votes_a - pairs.votes_b), pairs.sample_id),
        f"A voter sides with the majority on {with_majority:.2f}",
    )


def _figure(leads, prompts):
    """`leads` are the points by which the clip that people prefer beats the other."""
    groups = [own.to_numpy() for _, own in leads.groupby(prompts)]
    reverses = with_interval(lambda drawn: np.mean(np.concatenate(drawn) < -TIE), groups)
    if not (leads < -TIE).any():  # resampling would claim an interval of no width
        reverses = "none"
    return (
        f"Reverses {reverses} of their {len(leads)} unequal pairs by more than {TIE}, and agrees "
        f"by as much on {np.mean(leads > TIE):.2f}; the rest tie"
    )
