"""The messages between the runner and a tool, as docs/contract.md describes them."""

import base64
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

VERSION = 1
DESCRIBE = "describe"
DRAIN = "drain"  # sent only to a tool whose description has `drains`; it gets no response
PERMIT = "permit"  # answers the notice of a call, in a request that is `metered`
NOTICES_VARIABLE = "MULTIREF_COMPASS_NOTICES"  # set where whoever reads stdout understands them
MAX_USAGE = 10**10  # of any count, or of dollars, for one request
LOWEST_SCORE, HIGHEST_SCORE = 1.0, 5.0
POINTS = HIGHEST_SCORE - LOWEST_SCORE  # that a clip can lose

Status = Literal["scored", "done", "skipped", "error"]  # "done" is a step's: output, no score
Device = Literal["auto", "cpu", "cuda"]
NonBlank = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Shape = TypeVar("Shape", bound=BaseModel)


class Code(StrEnum):
    """Why there is no score."""

    # Skips.
    NOT_APPLICABLE = "not_applicable"  # the prompt or the references decide
    NOT_COVERED = "not_covered"  # the profile or the judge does
    OUTPUT_MISSING = "output_missing"  # the generator's own video, sound or speech is absent
    NOT_REACHED = "not_reached"  # `gate` had its verdict before this row; no tool gives it
    NOT_ENTERED = "not_entered"  # the manifest says that the model does not compete here; nor this
    # Errors that cost one row.
    BAD_REQUEST = "bad_request"
    BAD_MEDIA = "bad_media"
    JUDGE_FAILED = "judge_failed"
    TOOL_FAILED = "tool_failed"
    WORKER_CRASHED = "worker_crashed"
    # Errors that every later request to the same back end would meet too.
    CANNOT_START = "cannot_start"
    WEIGHTS_MISSING = "weights_missing"
    CREDENTIALS = "credentials"
    QUOTA_EXHAUSTED = "quota_exhausted"
    COST_LIMIT = "cost_limit"
    INTERRUPTED = "interrupted"


SKIP_CODES = frozenset(
    {Code.NOT_APPLICABLE, Code.NOT_COVERED, Code.OUTPUT_MISSING, Code.NOT_REACHED, Code.NOT_ENTERED}
)
STOP_CODES = frozenset(
    {
        Code.CANNOT_START,
        Code.WEIGHTS_MISSING,
        Code.CREDENTIALS,
        Code.QUOTA_EXHAUSTED,
        Code.COST_LIMIT,
        Code.INTERRUPTED,
    }
)


class Unscored(Exception):
    """Raised anywhere in a tool to end the request as a skip or an error, as `code` says."""

    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason


class Effect(StrEnum):
    """What is a fault in a clip unless its row asks for it."""

    FLICKER = "flicker"
    STILLNESS = "stillness"
    CUTS = "cuts"
    ANIMATION = "animation"
    TEXT = "text"
    SILENCE = "silence"


class StatedLine(BaseModel):
    """An entry of `spoken_lines`: a text, or an object that may name its speaker too."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    speaker: str = ""  # such as "@Image1"; empty if unknown
    text: NonBlank

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, line: object) -> object:
        return {"text": line} if isinstance(line, str) else line

    @field_validator("speaker", mode="before")
    @classmethod
    def _null_is_unknown(cls, speaker: object) -> object:
        return "" if speaker is None else speaker


class Sample(BaseModel):
    """The manifest's columns that a task needs. Other protocols add fields of their own.

    A field whose name ends in `_path` or `_paths` names files: the runner mounts them and keys
    the cache on their bytes.
    """

    model_config = ConfigDict(extra="allow", frozen=True)

    video_path: str = ""
    prompt: str = ""
    chinese_prompt: str = ""
    has_speech: bool | None = None
    has_sound: bool | None = None
    has_music: bool | None = None
    reference_image_paths: list[str] = []
    reference_video_path: str | list[str] = []
    reference_audio_path: str | list[str] = ""
    reference_json_path: str = ""
    spoken_lines: list[StatedLine] | None = None  # None: read the prompt; empty: nobody speaks
    intended: list[Effect] = []  # beside those that the prompt asks for
    sound_given: bool = False  # the reference audio is the sound track that the clip must keep

    @property
    def reference_videos(self) -> list[str]:
        given = self.reference_video_path
        return [path for path in ([given] if isinstance(given, str) else given) if path]

    @property
    def reference_voices(self) -> list[str]:
        given = self.reference_audio_path
        return [path for path in ([given] if isinstance(given, str) else given) if path]


class Options(BaseModel):
    """The options of every tool; a tool subclasses this to add its own."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: int = Field(0, ge=0)
    device: Device = "auto"
    # Role -> model name, laid over the defaults in the tool's tool.toml. Null turns a role off.
    models: dict[str, str | None] = {}

    def required_model(self, role: str) -> str:
        if not (name := self.models.get(role)):
            raise Unscored(Code.CANNOT_START, f"the role '{role}' cannot be turned off")
        return name


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: str | None = None
    task: str
    sample: Sample = Sample()
    options: dict[str, Any] = {}
    inputs: dict[str, dict[str, Any]] = {}  # step name -> that step's `output`
    secrets: dict[str, str] = Field({}, repr=False)
    # The runner sets these only for the remote judge.
    metered: bool = False  # each call waits for a permit
    deferrable: bool = False  # the tool may put the request off, and ask for it again
    quote: Literal["all", "uncached"] | None = None  # make no call, and count these instead

    def input(self, step: str, shape: type[Shape]) -> Shape | None:
        """A step's output, if the request has it."""
        if step not in self.inputs:
            return None
        return validated(shape, self.inputs[step], f"inputs.{step}.")


class Usage(BaseModel):
    """What a request took from a judge, failed attempts included."""

    calls: int = 0  # requests sent; a reply from the reply cache is not one
    input_tokens: int = 0  # includes cached_tokens and cache_write_tokens
    cached_tokens: int = 0
    output_tokens: int = 0  # includes thinking
    cost_usd: float | None = None  # None where the price is unknown
    model_versions: list[str] = []  # as the server named them, for cached replies too
    cache_write_tokens: int = 0  # put into the server's prompt cache, which some bill extra for
    estimated_calls: int = 0  # of `calls`; their tokens are unknown, and the cost has an estimate

    def is_possible(self) -> bool:
        """For one request. A run's total has no bound."""
        counts = (self.calls, self.input_tokens, self.cached_tokens, self.output_tokens)
        figures = (*counts, self.cache_write_tokens, self.estimated_calls, self.cost_usd or 0)
        return all(0 <= figure <= MAX_USAGE for figure in figures)


class Artifact(BaseModel):
    """A small evidence picture."""

    name: str
    media_type: Literal["image/jpeg", "image/png"] = "image/jpeg"
    data: str  # base64

    @field_validator("data")
    @classmethod
    def _is_base64(cls, data: str) -> str:
        base64.b64decode(data, validate=True)
        return data


MOST_FINDINGS = 10
LEAST_COST = 0.005  # points; less is not worth a finding


class Finding(BaseModel):
    """An entry of `details.findings`: something that lowered the score, and when."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    start: float = Field(ge=0)  # seconds from the first frame
    end: float = Field(ge=0)
    what: NonBlank  # a clause, such as "the picture is frozen"
    cost: float = Field(0, ge=0)  # points of the score
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom; from 0 to 1
    # What a model's page counts it as. By default, `what` without its numbers and quotations.
    kind: str = Field("", exclude_if=lambda kind: not kind)

    def __str__(self) -> str:
        return f"From {self.start:.1f} to {self.end:.1f} s, {self.what}."


def costliest(findings: Iterable[Finding], least_cost: float = 0) -> list[Finding]:
    """As many as a response lists, the greatest loss first."""
    costly = (finding for finding in findings if finding.cost >= least_cost)
    return sorted(costly, key=lambda finding: -finding.cost)[:MOST_FINDINGS]


class Response(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    id: str | None = None
    status: Status
    score: float | None = Field(None, ge=LOWEST_SCORE, le=HIGHEST_SCORE)
    raw_score: float | None = None
    reason: str = ""
    details: dict[str, Any] = Field(default_factory=dict)  # a literal would be deep-copied
    code: Code | None = None
    usage: Usage | None = None
    output: dict[str, Any] | None = None
    artifacts: list[Artifact] | None = None

    @model_validator(mode="after")
    def _status_fits(self) -> Self:
        if (self.status == "scored") != (self.score is not None):
            raise ValueError("a response has a score exactly when its status is 'scored'")
        if self.status == "done" and self.output is None:
            raise ValueError("a response with the status 'done' needs an output")
        if self.code is not None and self.status != _status_of(self.code):
            raise ValueError(f"the code '{self.code}' does not fit the status '{self.status}'")
        return self

    @classmethod
    def scored(cls, score: float, raw_score: float, **fields: Any) -> Self:
        return cls(status="scored", score=score, raw_score=raw_score, **fields)

    @classmethod
    def of_share(cls, share: float, **fields: Any) -> Self:
        """A raw score from 0 to 1, spread evenly over the scale."""
        return cls.scored(LOWEST_SCORE + POINTS * share, share, **fields)

    @classmethod
    def done(cls, output: BaseModel, **fields: Any) -> Self:
        return cls(status="done", output=output.model_dump(mode="json"), **fields)

    @classmethod
    def unscored(cls, code: Code, reason: str, **fields: Any) -> Self:
        return cls(status=_status_of(code), code=code, reason=reason, **fields)


class TaskQuote(BaseModel):
    """The `output` of a request that has `quote`."""

    usage: Usage = Field(default_factory=Usage)  # estimated, before retries
    calls_in_jobs: int = 0  # wait in a batch job, so they are paid for, and not in `usage`
    response: Response | None = None  # what the task comes to, if it needs no new call


class Notice(BaseModel):
    """A line about a request that is not yet answered."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    id: str | None = None
    notice: Literal[
        "call",
        "charge",
        "pause",
        "refusal",
        "spent",
        "deferred",
        "ready",
        "wait",
        "unkept",
        "warning",
    ]
    text: str = ""
    # call: the request's so far, with the call that is about to go; charge: that call's own
    usage: Usage | None = None
    estimate: Usage | None = None  # call: what it is likely to take
    most_output_tokens: int = Field(0, ge=0, le=MAX_USAGE)  # call
    tier: str = "standard"  # charge: as the reply names it
    key: str = Field("", pattern=r"^[0-9a-f]*$")  # call: if a job holds it; unkept: the reply's
    reply: str = ""  # unkept: what the reply cache should have taken
    seconds: float = Field(0, ge=0, le=86_400)  # pause: how long it lasts
    code: Code | None = None  # refusal: what it means if other requests are refused too


class Description(BaseModel):
    """The `output` of the task `describe`."""

    contract: int
    tasks: list[str]
    backend: str = ""
    weights: dict[str, str] = {}  # role -> model name
    device: str = "cpu"
    stack: str = ""  # what it runs on, in words, for the run's record
    max_in_flight: int = Field(1, ge=1)
    drains: bool = False  # its calls are paid for, and after `drain` it makes no new one


def _status_of(code: Code) -> Status:
    return "skipped" if code in SKIP_CODES else "error"


def validated(shape: type[Shape], given: object, place: str = "") -> Shape:
    """A request, or the part of it at `place`. One that does not fit is a bad request."""
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        raise Unscored(Code.BAD_REQUEST, place + explain(error)) from None


def explain(error: ValidationError) -> str:
    """A validation error on one line, without the rejected values, which may be secret."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors()
    )
