"""A call that waits in the queue, for a job to take it or to end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from metric_tools.contract import Usage
from metric_tools.judge.batch_service import BatchService
from metric_tools.judging.provider import Clip, Picture, Prompt, Reply
from metric_tools.serving.notices import Listener


@dataclass
class Call:
    key: str
    service: BatchService
    prompt: Prompt
    estimate: Usage
    waiting: list[Listener]  # the requests that need it; the first pays
    may_be_sent: bool  # False: its run is on another tier, and only collects it
    flaw_in: Callable[[Reply], str]  # why its request would reject a whole reply; or nothing
    is_anothers: Callable[[], bool]  # whether another request has seen to its reply meanwhile
    since: float = field(default_factory=time.monotonic)
    is_whole: bool = True  # False: it has no pictures now, so its request must bring it again

    def __post_init__(self) -> None:
        pictures = (part for part in self.prompt.material if isinstance(part, Picture))
        self.picture_bytes = sum(len(picture.jpeg) for picture in pictures)

    @property
    def demands(self) -> tuple[bool, bool]:
        """What a service may fail at: a schema, and a video."""
        return bool(self.prompt.schema), any(isinstance(p, Clip) for p in self.prompt.material)

    def drop_pictures(self) -> None:
        rest = [part for part in self.prompt.material if not isinstance(part, Picture)]
        self.prompt, self.is_whole = replace(self.prompt, material=rest), not self.picture_bytes
