"""Turns the arguments with which trainers call a reward into rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import arrays

# A trainer passes much else, which may be large, and may name files that are not ours to read.
KEYS = {
    *arrays.COLUMNS,
    *arrays.COLUMNS.values(),
    *("sample_id", "model_name", "seed", "prompt", "chinese_prompt", "reference_json_path"),
    *("has_speech", "has_sound", "has_music", "spoken_lines", "intended", "sound_given"),
    *("fps", "duration", "audio_sample_rate"),
} - {"video_path", "audio_path"}  # in a data set, those are the real clip's, not the generated


def verl_omni_row(frames: Any, ground_truth: Any, extra: Mapping[str, Any]) -> dict[str, Any]:
    row = {"prompt": ground_truth} if isinstance(ground_truth, str) else {}
    return {**row, **{key: extra[key] for key in extra if key in KEYS}, "video": frames}


def rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Of columns that have an entry for each clip, or one number or text for all."""
    if "video" not in columns:
        raise ValueError("there is no video; these metrics score clips")
    rows: list[dict[str, Any]] = [{} for _ in range(len(columns["video"]))]
    for key in filter(KEYS.__contains__, columns):
        column = columns[key]
        is_shared = isinstance(column, str) or not getattr(column, "ndim", _is_list(column))
        if not is_shared and len(column) != len(rows):
            raise ValueError(f"{key} has {len(column)} entries, for {len(rows)} clips")
        for index, row in enumerate(rows):
            row[key] = column if is_shared else column[index]
    for row in rows:
        if isinstance(row["video"], Mapping):
            row.update(row.pop("video"))
        if not isinstance(row.get("prompt") or "", str):
            raise ValueError("a prompt must be a text, not a conversation")
    return rows


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple))
