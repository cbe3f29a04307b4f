"""Estimates tokens from what calls show: for a quote, and for the call that is about to go."""

import io
import json
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from metric_tools.contract import Usage
from metric_tools.judge.remote import Connection
from metric_tools.judging import stills
from metric_tools.judging.material import REFERENCE_SIDE
from metric_tools.judging.provider import Picture, Prompt, words_of
from metric_tools.media import Video
from metric_tools.media.by_content import file_state
from metric_tools.media.container import opened, picture_stream
from metric_tools.storage.memo import memoised

# Gemini 3's published counts, for a provider that takes video.
TOKENS_A_FRAME = 70
TOKENS_A_PICTURE = 1120
TOKENS_A_SECOND_OF_SOUND = 25
# The others get stills, and each counts them in its own way. This is Qwen3-VL's.
PIXELS_A_TOKEN = 32 * 32
BYTES_A_TOKEN = 4  # of text; not characters, since a Chinese one is about a token by itself
REPLY_TOKENS = 1500  # our allowance, with the thinking


class Extent(NamedTuple):
    """Of a clip or a picture."""

    width: int = 0  # 0: unknown
    height: int = 0
    seconds: float = 0
    sound: bool = True

    def tokens(self, side: int) -> float:
        """Of one still, which is shrunk to fit this side."""
        scale = min(1, side / max(self.width, self.height, 1))
        return self.width * self.height * scale**2 / PIXELS_A_TOKEN or TOKENS_A_PICTURE


class CallSize(NamedTuple):
    text_tokens: float
    clips: Sequence[Extent] = ()
    reference_clips: Sequence[Extent] = ()
    pictures: Sequence[Extent] = ()
    reply_tokens: int = REPLY_TOKENS


def usage_of(calls: Sequence[CallSize], connection: Connection) -> Usage:
    """With no retry, and no cached input."""
    inputs = round(sum(_input_tokens(call, connection) for call in calls))
    outputs = sum(call.reply_tokens for call in calls)
    return Usage(calls=len(calls), input_tokens=inputs, output_tokens=outputs)


def estimate(prompt: Prompt, connection: Connection) -> Usage:
    jpegs = [part.jpeg for part in prompt.material if isinstance(part, Picture)]
    size = CallSize(
        text_tokens(prompt.task, json.dumps(prompt.schema), *map(words_of, prompt.material)),
        [clip_extent(c.path)._replace(sound=c.sound) for c in prompt.clips if not c.label],
        [clip_extent(c.path)._replace(sound=c.sound) for c in prompt.clips if c.label],
        [Extent(*Image.open(io.BytesIO(jpeg)).size) for jpeg in jpegs],
    )
    return usage_of([size], connection)


def text_tokens(*texts: str) -> float:
    return sum(len(text.encode(errors="replace")) for text in texts) / BYTES_A_TOKEN


@memoised(4096, key=file_state)
def clip_extent(path: str) -> Extent:
    """From the header where that tells, since a quote reads thousands of clips."""
    with opened(path) as container:
        seconds = (container.duration or 0) / 1e6 or Video(path).duration
        stream = picture_stream(container)
        return Extent(stream.width, stream.height, seconds) if stream else Extent()


def _input_tokens(call: CallSize, c: Connection) -> float:
    clips = [*call.clips, *call.reference_clips]
    heard = sum(clip.seconds for clip in clips if clip.sound and c.hears)
    tokens = call.text_tokens + heard * TOKENS_A_SECOND_OF_SOUND
    if c.provider.takes_video:
        frames = sum(clip.seconds for clip in clips) * c.fps
        return tokens + frames * TOKENS_A_FRAME + len(call.pictures) * TOKENS_A_PICTURE
    room = c.max_images - len(call.pictures) if c.max_images else stills.MAX_FRAMES
    limits = [max(room, stills.MIN_FRAMES)] * len(call.clips)
    limits += [stills.REFERENCE_FRAMES] * len(call.reference_clips)
    for clip, most in zip(clips, limits, strict=True):
        tokens += stills.frame_count(clip.seconds, c.fps, most) * clip.tokens(stills.FRAME_SIDE)
    return tokens + sum(picture.tokens(REFERENCE_SIDE) for picture in call.pictures)
