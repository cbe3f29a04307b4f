"""One row of a manifest, as the rest of the runner sees it."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Sample(BaseModel):
    """Paths are absolute and resolved. A row's identity is (`sample_id`, `model_name`)."""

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
    reference_audio_path: str = ""
    reference_json_path: str = ""
    extra: dict[str, Any] = {}  # the fields of another protocol, such as VGIF's questions

    def field(self, name: str) -> Any:
        return self.extra[name] if name in self.extra else getattr(self, name, None)
