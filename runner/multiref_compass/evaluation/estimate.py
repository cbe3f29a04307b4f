"""Estimates a judge's calls and tokens before any is made."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from metric_tools.contract import Unscored, Usage
from metric_tools.judge.replay import Replay
from metric_tools.media.container import opened
from metric_tools.media.joining import Source
from metric_tools.protocols.autobench.rule import frame_count
from metric_tools.protocols.vgif.entry import Question, rounds
from multiref_compass.manifest.sample import as_list
from multiref_compass.planning.planner import Task

# Gemini 3's published counts. Other judges count pictures differently.
TOKENS_A_FRAME = 70
TOKENS_A_PICTURE = 1120
TOKENS_A_SECOND_OF_SOUND = 25
DEFAULT_FPS = 4
CHARACTERS_A_TOKEN = 4
# Our allowances for a rubric with its questions, and for a reply with its thinking.
TEXT_TOKENS = 1200
REPLY_TOKENS = 1500
ENTRY_TOKENS = 6000  # a reply that holds a whole VGIF entry


class _Call(NamedTuple):
    input_tokens: float
    output_tokens: int = REPLY_TOKENS


def estimate(task: Task, replay: Replay) -> Usage:
    """Every call that the task could pay for without a retry, with no discount for cached input."""
    calls = [] if replay.response else _CALLS.get(task.backend.task, _rubric_calls)(task)
    calls = calls[min(replay.replies_reused, len(calls) - 1) :]
    usage = Usage(
        calls=len(calls),
        input_tokens=round(sum(call.input_tokens for call in calls)),
        output_tokens=sum(call.output_tokens for call in calls),
    )
    usage.cost_usd = task.backend.price.of(usage) if task.backend.price else None
    return usage


def _rubric_calls(task: Task) -> list[_Call]:
    options = task.backend.options
    count: int = options.get("repeats", 1) * (2 if options.get("rejudge") else 1)
    return [_Call(_material_tokens(task))] * count


def _vgif_calls(task: Task) -> list[_Call]:
    """One for each round of questions, and one for the ratings."""
    sample, tokens = task.sample, _material_tokens(task)
    questions = [Question(**question) for question in sample.field("questions")]
    asked = rounds(questions, sample.field("question_mode"))
    rubric = _text_tokens(sample.prompt, sample.field("autorubric"))
    return [_Call(tokens)] * len(asked) + [_Call(tokens + rubric)] * bool(
        sample.field("autorubric")
    )


def _autobench_calls(task: Task) -> list[_Call]:
    """Counts the whole subtitle file, and an answer as long as its reference."""
    field = task.sample.field
    frames = frame_count(field("duration"), field("max_frames"))
    subtitles = sum(Path(path).stat().st_size for path in as_list(field("subtitle_path")))
    tokens = TEXT_TOKENS + frames * TOKENS_A_PICTURE + subtitles / CHARACTERS_A_TOKEN
    return [_Call(tokens + 2 * _text_tokens(field("reference")))] * (2 if field("swap") else 1)


_CALLS: dict[str, Callable[[Task], list[_Call]]] = {
    "checklist": lambda task: [_Call(_material_tokens(task))],
    # A second call looks for what was asked for and left out.
    "source_correctness": lambda task: 2 * _rubric_calls(task),
    "visual_event_sound_alignment": lambda task: 2 * _rubric_calls(task),
    "vgif": _vgif_calls,
    "vgif_compile": lambda task: [_Call(TEXT_TOKENS, ENTRY_TOKENS)],
    "autobench": _autobench_calls,
    "autobench_answer": _autobench_calls,
}


def _material_tokens(task: Task) -> float:
    def paths(field: str) -> list[str]:
        return as_list(task.sample.field(field)) if field in task.backend.metric.fields else []

    source = task.sample.field("clip_source")  # of a joined clip, which a dry run does not make
    seconds = sum(map(_seconds, paths("reference_video_path")))
    seconds += sum(_joined_seconds(source) if source else _seconds(p) for p in paths("video_path"))
    fps: float = task.backend.options.get("fps", DEFAULT_FPS)
    clips = seconds * (fps * TOKENS_A_FRAME + TOKENS_A_SECOND_OF_SOUND)
    return TEXT_TOKENS + clips + len(paths("reference_image_paths")) * TOKENS_A_PICTURE


def _text_tokens(*values: object) -> float:
    return len(json.dumps(values)) / CHARACTERS_A_TOKEN


@lru_cache(maxsize=1024)
def _joined_seconds(source: Source) -> float:
    try:
        return source.seconds()
    except Unscored:
        return 0


@lru_cache(maxsize=1024)
def _seconds(path: str) -> float:
    try:
        with opened(path) as container:
            return (container.duration or 0) / 1e6
    except Unscored:  # it will be an error row, which costs nothing
        return 0
