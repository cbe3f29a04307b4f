"""Estimates one call's tokens from what it shows."""

import json

from metric_tools.contract import Usage
from metric_tools.judging.provider import Clip, Picture, Prompt, Text
from metric_tools.media import Video
from metric_tools.storage.memo import memoised

# Gemini 3's published counts. Other judges count pictures differently.
TOKENS_A_FRAME = 70
TOKENS_A_PICTURE = 1120
TOKENS_A_SECOND_OF_SOUND = 25
CHARACTERS_A_TOKEN = 4
REPLY_TOKENS = 1500  # our allowance, with the thinking
TOKENS_A_STILL = 576  # a square frame of ours, at a token for each 32 x 32 pixels


def estimate(prompt: Prompt, fps: float, most_stills: int | None = None) -> Usage:
    """`most_stills` is given for a model that is shown a clip as so many pictures at most."""
    tokens = _text_tokens(prompt.task + json.dumps(prompt.schema))
    for part in prompt.material:
        tokens += _text_tokens(part.text if isinstance(part, Text) else part.label)
        if isinstance(part, Picture):
            tokens += TOKENS_A_PICTURE
        elif isinstance(part, Clip):
            seconds = _seconds(part)
            tokens += part.sound * seconds * TOKENS_A_SECOND_OF_SOUND
            if most_stills is None:
                tokens += seconds * fps * TOKENS_A_FRAME
            else:
                tokens += min(seconds * fps, most_stills) * TOKENS_A_STILL
    return Usage(calls=1, input_tokens=round(tokens), output_tokens=REPLY_TOKENS)


def _text_tokens(text: str) -> float:
    """By bytes, since a Chinese character is about a token by itself."""
    return len(text.encode(errors="replace")) / CHARACTERS_A_TOKEN


@memoised(4096, key=lambda clip: clip.digest)
def _seconds(clip: Clip) -> float:
    return Video(clip.path).duration
