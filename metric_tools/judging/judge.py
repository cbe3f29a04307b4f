"""What a task asks of a judge. Only replies that passed validation come back, or are cached."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from metric_tools.contract import Notice, Usage
from metric_tools.judging.material import require_unchanged
from metric_tools.judging.provider import (
    ANSWERS,
    Answer,
    Clip,
    Part,
    Prompt,
    Provider,
    Question,
    Reply,
    Text,
)
from metric_tools.judging.retries import flaw_in, note_version, valid_reply
from metric_tools.judging.rubric import rubric as load_rubric
from metric_tools.judging.schema import model_schema
from metric_tools.serving import strict_json
from metric_tools.serving.notices import tell
from metric_tools.storage.memo import Turns
from metric_tools.storage.store import Store, digest

Shape = TypeVar("Shape", bound=BaseModel)
Value = TypeVar("Value")


_turns = Turns()


@dataclass(frozen=True)
class AnsweredQuestion:
    """A question and its final answer."""

    question: Question
    answer: str  # one of the question's choices
    reason: str
    doubtful: bool
    probability: float | None = None
    first: "AnsweredQuestion | None" = None  # the doubtful verdict that this one audited


@dataclass(frozen=True)
class Judge:
    """A provider at the service of one repeat of one request."""

    provider: Provider
    usage: Usage  # grows with every call, also with those that fail
    seed: int = 0
    repeat: int = 0
    rejudge: bool = False
    model_version: str = ""  # if given, a cached reply of another version is asked for again

    def ask(
        self, material: Sequence[Part], rubric: str, questions: Sequence[Question]
    ) -> list[AnsweredQuestion]:
        """One verdict for each closed question, in order, from one call."""
        return self.audit(material, rubric, self._verdicts(material, rubric, questions))

    def audit(
        self, material: Sequence[Part], rubric: str, verdicts: Sequence[AnsweredQuestion]
    ) -> list[AnsweredQuestion]:
        """When rejudging, one more call decides the doubtful verdicts afresh."""
        doubted = [_with_first_answer(v) for v in verdicts if v.doubtful and self.rejudge]
        instructions = f"{rubric}\n\n{load_rubric('rejudge').text}"
        second = {v.question.id: v for v in self._verdicts(material, instructions, doubted)}
        return [
            replace(second[v.question.id], question=v.question, first=v)
            if v.question.id in second
            else v
            for v in verdicts
        ]

    def write(
        self,
        material: Sequence[Part],
        task: str,
        shape: type[Shape],
        check: Callable[[Shape], object] = lambda _: None,
    ) -> Shape:
        """A typed reply. `check` may reject it with a ValueError, which costs an attempt."""

        def read(text: str) -> Shape:
            given, value = _parsed(text), shape.model_validate_json(_json_in(text))
            if place := strict_json.truth_taken_for_number(given, value.model_dump()):
                raise ValueError(f"the reply has a truth value for the number {place}")
            check(value)
            return value

        return self._written(material, task, model_schema(shape), read)

    def write_text(self, material: Sequence[Part], task: str) -> str:
        return self._written(material, task, None, str.strip)

    def _written(
        self,
        material: Sequence[Part],
        task: str,
        schema: Mapping[str, Any] | None,
        read: Callable[[str], Value],
    ) -> Value:
        def call(seed: int) -> Reply:
            reply = self.provider.write(Prompt(material, task, schema, seed))
            return reply if schema else replace(reply, flaw=reply.flaw or reply.odd_ending)

        return self._reply(material, {"task": task, "schema": schema}, call, read)

    def _verdicts(
        self, material: Sequence[Part], rubric: str, questions: Sequence[Question]
    ) -> list[AnsweredQuestion]:
        if not questions:
            return []

        def read(text: str) -> list[AnsweredQuestion]:
            given = _parsed(text)
            if isinstance(given, dict) and not self.provider.measures_probability:
                given = {id: _without_probability(answer) for id, answer in given.items()}
            answers = ANSWERS.validate_python(given)
            return [_verdict(question, answers.get(question.id)) for question in questions]

        call = partial(self.provider.answer, material, rubric, questions)
        asked = [[q.id, q.text, list(q.choices.items())] for q in questions]
        return self._reply(material, {"rubric": rubric, "questions": asked}, call, read)

    def _reply(
        self,
        material: Sequence[Part],
        request: Mapping[str, Any],
        call: Callable[[int], Reply],
        read: Callable[[str], Value],
    ) -> Value:
        def attempt(rejected: int) -> Reply:
            for clip in (part for part in material if isinstance(part, Clip)):
                require_unchanged(clip)
            # A new seed for each attempt, or a server that honours it would repeat its mistake.
            return call(int(digest([self.seed, self.repeat, rejected])[:7], 16))

        store = self.provider.reply_cache()
        if store is None:
            return read(valid_reply(self.provider, attempt, read, self.usage).text)
        shown = [content_of(part) for part in material]
        key = digest([dict(self.provider.identity), shown, request, self.seed, self.repeat])
        with _turns.at(key):  # of two equal requests in flight, one pays
            if (kept := self._reusable(store, key, read)) is None:
                with self.provider.attempts(key, partial(flaw_in, read=read)):
                    # Another run may have paid for it while this one waited.
                    if (kept := self._reusable(store, key, read)) is None:
                        reply = valid_reply(self.provider, attempt, read, self.usage)
                        kept = _Kept(
                            text=reply.text,
                            model_version=reply.model_version,
                            wanted_version=self.model_version,
                        )
                        _keep(store, key, kept)
        note_version(self.usage, kept.model_version)
        return read(kept.text)

    def _reusable(self, store: Store, key: str, read: Callable[[str], object]) -> "_Kept | None":
        try:
            kept = _Kept.model_validate_json(store.get(key) or b"")
        except ValidationError:  # there is none, or it is damaged
            return None
        if flaw_in(kept.text, read):
            return None
        served = kept.model_version
        is_outdated = served and self.model_version not in ("", served, kept.wanted_version)
        return None if is_outdated or self.provider.substitution(served) else kept


class _Kept(BaseModel):
    text: str
    model_version: str
    wanted_version: str = ""  # when it was bought; asking again for that one would bring the same


def _keep(store: Store, key: str, kept: _Kept) -> None:
    try:
        store.put(key, kept.model_dump_json().encode())
    except OSError as error:  # the reply is paid for and sound, so the runner keeps it
        text = f"the result cache cannot take the judge's replies ({error.strerror})"
        tell(Notice(notice="unkept", key=key, reply=kept.model_dump_json(), text=text))


def content_of(part: Part) -> object:
    if isinstance(part, Text):
        return part.text
    content = [part.label, part.digest, getattr(part, "sound", None)]
    return [*content, *(how for how in ("remixed", "mapped") if getattr(part, how, False))]


def _json_in(text: str) -> str:
    """A server that does not enforce the schema may add a code fence, thoughts or prose."""
    if not text.lstrip().startswith("{"):
        text = text.rpartition("</think>")[2]
    start, end = text.find("{"), text.rfind("}")
    return text[start : end + 1] if 0 <= start < end else text


def _parsed(text: str) -> Any:
    try:
        given = strict_json.loads(_json_in(text))
        json.dumps(given, ensure_ascii=False).encode()  # half a surrogate pair cannot be stored
    except ValueError as error:
        raise ValueError(f"the reply was malformed ({error})") from None
    return given


def _without_probability(answer: Any) -> Any:
    return answer | {"probability": None} if isinstance(answer, dict) else answer


def _verdict(question: Question, given: Answer | None) -> AnsweredQuestion:
    if given is None:
        raise ValueError(f"the reply left out the question {question.id}")
    spelled = given.answer.strip(" []").casefold()
    for choice in question.choices:
        if choice.casefold() == spelled:
            reason = given.reason.strip()
            return AnsweredQuestion(question, choice, reason, given.doubtful, given.probability)
    allowed = ", ".join(question.choices)
    raise ValueError(f"the answer to {question.id} was {given.answer[:40]!r}, not one of {allowed}")


def _with_first_answer(verdict: AnsweredQuestion) -> Question:
    first = f"The first answer was {verdict.answer}, for this reason: {verdict.reason}"
    return replace(verdict.question, text=f"{verdict.question.text} ({first})")
