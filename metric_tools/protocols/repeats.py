"""Joins the responses of several independent judgements of one clip."""

from collections.abc import Sequence
from statistics import stdev

from metric_tools.contract import Response
from metric_tools.protocols.multiref.rule import mean


def averaged(responses: Sequence[Response]) -> Response:
    """Scores and numeric details are means; items and reason are the first scored repeat's."""
    rated = [response for response in responses if response.score is not None]
    if len(responses) == 1 or not rated:
        return responses[0]
    scores = [response.score for response in rated if response.score is not None]
    details = dict(rated[0].details)
    for key in details:
        values = [response.details.get(key) for response in rated]
        if all(value is None or type(value) in (int, float) for value in values):
            details[key] = mean(values)
    details["repeat_scores"] = [response.score for response in responses]
    details["judge_sd"] = stdev(scores) if len(scores) > 1 else None
    raw_score = mean(response.raw_score for response in rated)
    return rated[0].model_copy(
        update={"score": mean(scores), "raw_score": raw_score, "details": details}
    )
