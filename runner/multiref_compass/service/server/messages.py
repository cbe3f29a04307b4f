"""UniRL's JSON. The docstrings and descriptions here are the OpenAPI page."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MOST_REQUESTS = 1024
LONGEST_TEXT = 100_000  # characters

Outcome = Literal["scored", "withheld", "not_applicable", "unscorable", "error"]


class _Given(BaseModel):
    model_config = ConfigDict(strict=True)


class Turn(_Given):
    """The last turn holds the clip, and the last that has a text gives the prompt."""

    text: str | None = Field(None, max_length=LONGEST_TEXT)
    video_path: str | None = Field(None, description="Under a folder that `--allow-path` names.")
    video_b64: str | None = Field(
        None,
        description="A video file, or raw frames as .npy: uint8, (frames, height, width, 3). "
        "Empty if the generator made no clip.",
    )
    video_part: int | None = Field(None, description="Used only by multiref-compass-client.")


class RewardRequest(_Given):
    history: list[Turn]
    required_rewards: list[str] | None = Field(None, description="By default, all that are served.")
    metadata: dict[str, Any] | None = Field(
        None,
        description='A manifest\'s columns. A file is a path, `sha256:HASH` or `{"b64": BYTES}`.',
        examples=[{"reference_image_paths": ["/data/woman.png"], "spoken_lines": ["Hello."]}],
    )


class ScoreRequest(_Given):
    requests: list[RewardRequest] = Field(max_length=MOST_REQUESTS)


class ScoreReply(BaseModel):
    """Each list has an entry for each request. A reward is in `results` or in `errors`."""

    results: list[dict[str, dict[str, float]]] = Field(
        description="By reward: `score`, from 1 to 5, and `raw_score` if the back end gave one."
    )
    errors: list[dict[str, str]] = Field(description="By reward: `CODE: reason`.")
    outcomes: list[dict[str, Outcome]]
    rows: list[dict[str, str | float | None]] = Field(
        description="Its row of a scorer's table, with reasons and details. Empty if refused."
    )


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class RewardNames(BaseModel):
    rewards: list[str]


class Refusal(BaseModel):
    detail: str
