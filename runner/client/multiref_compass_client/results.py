"""What the service said of one clip, and the table of many that `history` reads."""

from __future__ import annotations

import csv
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .request import NAMES

LOWEST = 1.0


@dataclass(frozen=True)
class Result:
    reward: float | None  # the weighted mean of the metrics that apply; None after a failure
    scores: dict[str, float | None] = field(default_factory=dict)  # by metric, from 1 to 5
    raw_scores: dict[str, float | None] = field(default_factory=dict)
    outcomes: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    error: str = ""  # why there is no reward
    _row: dict[str, Any] = field(default_factory=dict, repr=False)  # of a scorer's table


def result_of(
    reply: Mapping[str, Any], weights: Mapping[str, float], names: Mapping[str, str]
) -> Result:
    """Of a reply to one request. A metric that `weights` leaves out has the weight 1."""
    found, errors, outcomes = (reply[key][0] for key in ("results", "errors", "outcomes"))
    cells = reply["rows"][0] or {"model_name": "model", **names}
    scores = {name: found.get(name, {}).get("score") for name in outcomes}
    counted = {n: weights.get(n, 1) for n in outcomes if outcomes[n] != "not_applicable"}
    failed: dict[str, list[str]] = {}
    for name in counted:
        if outcomes[name] == "error" and counted[name]:
            failed.setdefault(errors[name], []).append(name)
    error = "; ".join(f"{', '.join(names)}: {text}" for text, names in failed.items())
    if not (error or any(counted.values())):
        error = f"no metric with a weight applies to this row: {errors}"
    # A metric that found nothing to score counts as lowest, or hiding a face would pay.
    earned = sum(weight * (scores[name] or LOWEST) for name, weight in counted.items())
    return Result(
        reward=None if error else earned / sum(counted.values()),
        scores=scores,
        raw_scores={name: found.get(name, {}).get("raw_score") for name in outcomes},
        outcomes=dict(outcomes),
        reasons={name: cells.get(f"{name}.reason", errors.get(name, "")) for name in outcomes},
        error=error,
        _row=cells,
    )


def failure(error: str, names: Mapping[str, str]) -> Result:
    return Result(None, error=error, _row={"model_name": "model", **names})


def save_table(results: Iterable[Result], path: str | os.PathLike[str]) -> None:
    """Writes a scorer's table as CSV, with the column `reward`.

    Clips of one prompt that have no `seed` are numbered in their order.
    """
    results = list(results)
    columns = dict.fromkeys([*NAMES, "reward", *(key for r in results for key in r._row)])
    metrics = [key[: -len(".status")] for key in columns if key.endswith(".status")]
    seen: Counter[tuple[str, str]] = Counter()
    with open(path, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        writer = csv.DictWriter(file, list(columns))
        writer.writeheader()
        for result in results:
            cells = {**result._row, "reward": result.reward}
            for name in metrics:
                if f"{name}.status" not in cells:
                    cells.update(_unknown(name, result.error or "it was not asked for"))
            prompt = cells["sample_id"], cells["model_name"]
            writer.writerow({**cells, "seed": cells.get("seed") or seen[prompt]})
            seen[prompt] += 1


def _unknown(metric: str, reason: str) -> dict[str, str]:
    cells = {"status": "error", "code": "tool_failed", "provenance": '{"backend": ""}'}
    return {f"{metric}.{key}": text for key, text in {**cells, "reason": reason}.items()}
