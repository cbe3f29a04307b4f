"""Lets a tool that runs by itself score every form of clip that the runner would join for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, Field, ValidationError

from metric_tools.contract import Code, Request, Unscored, explain
from metric_tools.media.joining import ClipParts, join
from metric_tools.media.timeline import MAX_FPS


class _Parts(BaseModel):
    video_path: str
    audio_path: str | None = None
    fps: float | None = Field(None, gt=0, le=MAX_FPS)


@contextmanager
def with_one_clip(request: Request) -> Iterator[Request]:
    """The request, with a `video_path` that is one ordinary file for as long as this lasts."""
    try:
        parts = _Parts.model_validate(request.sample, from_attributes=True)
    except ValidationError as error:
        raise Unscored(Code.BAD_REQUEST, f"sample.{explain(error)}") from None
    source = ClipParts.find(parts.video_path, parts.audio_path or "", parts.fps)
    if not source.needs_joining:
        yield request
        return
    with TemporaryDirectory() as folder:
        path = Path(folder, source.joined_name)
        with path.open("wb") as file:
            join(source, file)
        sample = request.sample.model_copy(update={"video_path": str(path)})
        yield request.model_copy(update={"sample": sample})
