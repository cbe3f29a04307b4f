"""A comparison for programs: the JSON of `compare` and `gate`, and Python's DataFrame."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multiref_compass.gate import junit
from multiref_compass.gate.comparison import Comparison
from multiref_compass.gate.floors import FloorVerdict
from multiref_compass.gate.verdict import Change, MetricVerdict
from multiref_compass.runs.ownership import begins_with

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1
_OPENING = f'{{\n  "format_version": {FORMAT_VERSION},\n  "verdict": '
_COUNTS = {"prompts", "pairs", "pairs_with_skips", "b", "c", "errors", "prompts_needed"}


def write_comparison(path: Path, comparison: Comparison, **more: Any) -> None:
    metrics = {name: _figures(metric) for name, metric in comparison.metrics.items()}
    content = {"format_version": FORMAT_VERSION, **_whole(comparison), "metrics": metrics, **more}
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def remove_verdict(path: Path) -> None:
    """An earlier pass must not stand for a command that ends with no verdict."""
    if begins_with(path, _OPENING) or begins_with(path, junit.OPENING):
        path.unlink()


def comparison_frame(comparison: Comparison) -> "DataFrame":
    """A row for each metric. What holds for the whole is in `attrs`."""
    from pandas import DataFrame

    keys = _figures(MetricVerdict(None))
    types = {key: "Int64" if key in _COUNTS else "float64" for key in keys}
    types |= {"verdict": "str", "reason": "str", "skips_more": "bool"}
    rows = [{"metric_name": name} | _figures(m) for name, m in comparison.metrics.items()]
    frame = DataFrame(rows, columns=["metric_name", *keys]).astype(types)
    frame.attrs.update(_whole(comparison).items())
    return frame


def _whole(comparison: Comparison) -> dict[str, Any]:
    return {
        "verdict": str(comparison.verdict),
        "exit_status": int(comparison.exit_status),
        "test": comparison.test,
        "baseline_model": comparison.baseline_model,
        "candidate_model": comparison.candidate_model,
        "left_out": comparison.left_out,
        "caveats": list(comparison.caveats),
        "floors": {name: _floor(floor) for name, floor in comparison.floors.items()},
    }


def _floor(floor: FloorVerdict) -> dict[str, Any]:
    return asdict(floor) | {"verdict": str(floor.verdict), "under": list(map(asdict, floor.under))}


def _figures(metric: MetricVerdict) -> dict[str, Any]:
    return {
        "margin": metric.margin,
        "verdict": str(metric.verdict),
        "reason": metric.reason,
        "prompts": metric.prompts,
        **_change(metric.delivered),
        **{f"{key}_with_skips": value for key, value in _change(metric.with_skips).items()},
        "b": metric.skips.candidate,
        "c": metric.skips.baseline,
        "p": metric.skips.p,
        "skips_more": metric.skips_more,
        "errors": metric.errors,
        "prompts_needed": metric.prompts_needed,
    }


def _change(change: Change) -> dict[str, Any]:
    return {
        "pairs": change.pairs,
        "baseline_mean": change.baseline_mean,
        "candidate_mean": change.candidate_mean,
        "difference": change.difference,
        "low": change.bounds.low if change.bounds else None,
        "high": change.bounds.high if change.bounds else None,
        "sd": change.sd,
    }
