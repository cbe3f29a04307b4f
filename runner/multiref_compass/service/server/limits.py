"""What a service takes, and from whom."""

from dataclasses import dataclass, field
from pathlib import Path

BODIES_AT_ONCE = 4  # of the largest size; smaller ones count by their bytes


@dataclass(frozen=True)
class Limits:
    max_body: int  # bytes; also of all the files of one row
    max_queue: int  # clips
    folders: tuple[Path, ...] = ()  # resolved; no other path is read
    token: str = field(default="", repr=False)

    @property
    def bytes_at_once(self) -> int:
        """Of the bodies that are being read or scored; and again of the references kept."""
        return BODIES_AT_ONCE * self.max_body
