"""What a judging model must offer.

A provider makes one attempt and reports what came back. Validation, retries, the reply cache,
usage, rejudging and repeats are the work of `metric_tools.judging.judge.Judge`, above it.
"""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from metric_tools.contract import Unscored
from metric_tools.storage.store import Store


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Picture:
    jpeg: bytes = field(repr=False)
    label: str = ""  # shown just before it, such as "Reference @Image1"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.jpeg).hexdigest()


@dataclass(frozen=True)
class Clip:
    """A video that is known to decode. The clip under judgement comes first and has no label."""

    path: str  # for reading only: it must never reach a model
    digest: str  # of the file's bytes
    sound: bool  # it has a sound track, and a model that hears is to hear it
    label: str = ""
    remixed: bool = False  # its channels would cancel, so it must not reach a model as it is
    mapped: bool = False  # it is HDR or of a wide gamut, and a model sees it in BT.709


Part = Text | Picture | Clip


def words_of(part: Part) -> str:
    return part.text if isinstance(part, Text) else part.label


@dataclass(frozen=True)
class Prompt:
    """All of one call."""

    material: Sequence[Part]
    task: str
    schema: Mapping[str, Any] | None
    seed: int

    @property
    def clips(self) -> list[Clip]:
        return [part for part in self.material if isinstance(part, Clip)]


@dataclass(frozen=True)
class Question:
    """A closed question that makes sense when asked alone."""

    id: str
    text: str
    choices: Mapping[str, str]  # allowed answer -> what it means


class Answer(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    reason: str  # before the answer, so that a model states its evidence first
    answer: str
    doubtful: bool
    probability: float | None = None  # of `answer`, from a provider that can read it


ANSWERS = TypeAdapter(dict[str, Answer])  # by question id


@dataclass(frozen=True)
class Reply:
    text: str
    model_version: str = ""  # as the server names it
    input_tokens: int = 0  # includes cached_tokens
    cached_tokens: int = 0
    output_tokens: int = 0  # includes thinking
    flaw: str = ""  # why a reply that was paid for cannot be used: blocked, cut off
    cache_write_tokens: int = 0  # among input_tokens
    tier: str = "standard"  # as the server names it
    odd_ending: str = ""  # a flaw only where no schema can show that the text is whole
    misconfigured: str = ""  # why neither this reply nor any other of this server can be trusted


@dataclass(eq=False)
class Transient(Exception):
    """An attempt failed and another may succeed."""

    cause: str
    wait: float | None = None  # seconds, as the server asked
    _: KW_ONLY
    unreachable: bool = False  # no server answered
    maybe_billed: bool = False  # the model may have done the work
    patience: float = 0  # seconds to go on trying, in place of a count of attempts
    holds_account: bool = False  # the account's other calls must wait too
    overloaded: bool = False  # the model sheds load, so its other calls wait too

    def __str__(self) -> str:
        return self.cause


class Refused(Unscored):
    """The server turned a call down for good. A plain `Unscored` means that none was made."""


class Ambiguous(Refused):
    """A refusal that may be of this request alone. `code` is what it means if it is of all."""


class ModelSpent(Refused):
    """One model has no quota or no capacity. The account's other models go on."""


class Provider(ABC):
    """One model with its settings. Its methods are called from many threads."""

    name: str  # for messages, such as "gemini:gemini-3.5-flash"
    hears: bool
    # JSON values: all that decides a reply besides the request. It keys the reply cache, so it
    # holds no secret.
    identity: Mapping[str, Any]
    account: str = ""  # providers that share it are stopped together by a bad key or spent quota
    is_billed: bool = False  # then a reply without its token counts must not pass for free
    measures_probability: bool = True  # False: one in a reply is only the model's word

    @cached_property
    def reply_folder(self) -> Path | None:
        folder = os.environ.get("MULTIREF_COMPASS_REPLY_CACHE")
        return Path(folder) if folder else None

    def reply_cache(self) -> Store | None:
        return Store(self.reply_folder) if self.reply_folder else None

    def attempts(self, key: str, flaw_in: Callable[[str], str]) -> AbstractContextManager[None]:
        """Surrounds the attempts at the reply that is to be cached under `key`, and its caching.

        `flaw_in` says why a reply's text would be rejected, or nothing.
        """
        return nullcontext()

    def substitution(self, served: str) -> str:
        """Why a reply that names this model is not this judge's; or nothing."""
        return ""

    @abstractmethod
    def answer(
        self, material: Sequence[Part], rubric: str, questions: Sequence[Question], seed: int
    ) -> Reply:
        """Answer closed questions. The reply's text is JSON that `ANSWERS` reads."""

    @abstractmethod
    def write(self, prompt: Prompt) -> Reply:
        """Do an open task: write JSON that fits the schema or, without one, free text."""
