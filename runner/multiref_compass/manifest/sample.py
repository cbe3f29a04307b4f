"""One row of a manifest, as the rest of the runner sees it."""

from collections.abc import Mapping, Sequence
from operator import not_
from typing import Any, Literal

from natsort import natsort_keygen
from pydantic import BaseModel, ConfigDict, Field

ORIGINAL_COLUMNS = (
    "sample_id",
    "model_name",
    "board",
    "prompt",
    "chinese_prompt",
    "has_speech",
    "has_sound",
    "has_music",
    "video_path",
    "reference_image_paths",
    "reference_audio_path",
    "reference_video_path",
    "reference_json_path",
)
# A row that leaves one of these empty has the keys and the requests that it had without it.
OPTIONAL_COLUMNS = (
    "spoken_lines",
    "audio_path",
    "fps",
    "seed",
    "rewritten_prompt",
    "intended",
    "sound_given",
    "duration",
    "not_entered",
)
COLUMNS = (*ORIGINAL_COLUMNS, *OPTIONAL_COLUMNS)
IDENTITY = ("sample_id", "model_name", "seed")

Identity = tuple[str, str, str]  # a row's IDENTITY
# The columns that a profile's `fields` add to ours, each with the metrics of this run that read it.
OwnColumns = Mapping[str, Sequence[str]]

_LONGEST = 1000  # characters that are compared by value; Python refuses a far longer number
_natural = natsort_keygen()


class Sample(BaseModel):
    """Paths are absolute and resolved."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sample_id: str
    model_name: str
    board: str = ""
    prompt: str = ""
    chinese_prompt: str = ""
    has_speech: bool | None = None
    has_sound: bool | None = None
    has_music: bool | None = None
    video_path: str = ""
    reference_image_paths: tuple[str, ...] = ()
    reference_video_path: tuple[str, ...] = ()
    reference_audio_path: str | tuple[str, ...] = ""  # a tuple only for several voices
    reference_json_path: str = ""
    spoken_lines: list[dict[str, str]] | None = None  # each has `speaker` and `text`
    audio_path: str = ""  # the clip's sound, where that is a file of its own
    fps: float | None = None  # of frames that state no time
    seed: str = ""  # the generator's; no tool and no cache key sees it
    rewritten_prompt: str = ""  # what this generator was given instead; it is only shown
    intended: tuple[str, ...] = Field((), exclude_if=not_)  # values of the contract's `Effect`
    sound_given: bool = Field(False, exclude_if=not_)
    duration: float | None = Field(None, exclude_if=not_)  # the seconds that were asked for
    not_entered: Literal["", "all", "sound"] = Field("", exclude_if=not_)  # which of its metrics
    row: int = 0  # its place in the whole manifest, which orders the rows of merged shards
    file_sha256: dict[str, list[str | None]] = {}  # in a run folder: by field, as the run saw them
    extra: dict[str, Any] = {}  # the fields of another protocol, such as VGIF's questions
    # The cells of the user's own columns. A row with none is stored and hashed without the key.
    own: dict[str, str | list[str]] = Field({}, exclude_if=not_)

    @property
    def identity(self) -> Identity:
        return self.sample_id, self.model_name, self.seed

    def field(self, name: str) -> Any:
        if name in self.own:
            return self.own[name]
        return self.extra[name] if name in self.extra else getattr(self, name, None)

    def lacks(self, name: str) -> bool:
        """Whether this is an optional column that the row leaves empty."""
        return name in OPTIONAL_COLUMNS and self.field(name) in (None, "", (), False)

    def files_by_field(self) -> dict[str, list[str]]:
        names = (*_PATH_COLUMNS, *filter(names_files, [*self.extra, *self.own]))
        return {name: paths for name in names if (paths := as_list(self.field(name)))}

    def files(self) -> list[str]:
        return [path for paths in self.files_by_field().values() for path in paths]


def identity_in(cells: Mapping[str, str]) -> Identity:
    """Of a row of any table."""
    sample_id, model_name, seed = (cells.get(name, "").strip() for name in IDENTITY)
    return sample_id, model_name, seed


def describe(identity: Identity) -> str:
    sample_id, model_name, seed = identity
    return f"{sample_id}, {model_name}" + f", seed {seed}" * bool(seed)


def names_files(field: str) -> bool:
    return field.endswith(("_path", "_paths"))


def as_list(paths: str | Sequence[str] | None) -> list[str]:
    return [path for path in ([paths] if isinstance(paths, str) else paths or []) if path]


_PATH_COLUMNS = tuple(filter(names_files, COLUMNS))


def by_name(name: str) -> tuple[object, str]:
    """A sort key. Names of equal value, such as 1 and 01, are ordered as text."""
    return _natural(name[:_LONGEST]), name
