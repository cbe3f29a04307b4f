"""Estimates a judge's calls and tokens before any is made."""

from functools import lru_cache

from metric_tools.contract import Unscored, Usage
from metric_tools.media.container import opened
from multiref_compass.manifest.sample import as_list
from multiref_compass.planner import Task

# Gemini 3's published counts. Other judges count pictures differently.
TOKENS_A_FRAME = 70
TOKENS_A_PICTURE = 1120
TOKENS_A_SECOND_OF_SOUND = 25
DEFAULT_FPS = 4
# Our allowances for a rubric with its questions, and for a reply with its thinking.
TEXT_TOKENS = 1200
REPLY_TOKENS = 1500
CHECKLIST_CALLS = 2


def estimate(task: Task) -> Usage:
    """Every call that the task could make without a retry, with no discount for caching."""
    options, fields = task.backend.options, task.backend.metric.fields

    def paths(field: str) -> list[str]:
        return as_list(task.sample.field(field)) if field in fields else []

    seconds = sum(map(_seconds, paths("video_path") + paths("reference_video_path")))
    a_second = options.get("fps", DEFAULT_FPS) * TOKENS_A_FRAME + TOKENS_A_SECOND_OF_SOUND
    tokens = (
        TEXT_TOKENS + seconds * a_second + len(paths("reference_image_paths")) * TOKENS_A_PICTURE
    )
    calls = options.get("repeats", 1) * (2 if options.get("rejudge") else 1)
    if task.backend.task == "checklist":
        calls = CHECKLIST_CALLS
    usage = Usage(
        calls=calls, input_tokens=round(calls * tokens), output_tokens=calls * REPLY_TOKENS
    )
    usage.cost_usd = task.backend.price.of(usage) if task.backend.price else None
    return usage


@lru_cache(maxsize=1024)
def _seconds(path: str) -> float:
    try:
        with opened(path) as container:
            return (container.duration or 0) / 1e6
    except Unscored:  # it will be an error row, which costs nothing
        return 0
