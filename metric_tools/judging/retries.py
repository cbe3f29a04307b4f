"""Gets one valid reply out of a provider, or says why there is none."""

import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import ValidationError

from metric_tools.contract import Code, Notice, Unscored, Usage, explain
from metric_tools.judging import meter
from metric_tools.judging.provider import Ambiguous, ModelSpent, Provider, Refused, Reply, Transient
from metric_tools.serving.notices import draining, tell

REPLY_ATTEMPTS = 3  # each unusable reply is paid for
FAULT_ATTEMPTS = 6  # with pauses of about 1, 2, 4, 8 and 16 s
PACED_ATTEMPTS = 12  # where the server says how long to wait
FIRST_CONTACT_ATTEMPTS = 2  # a server that has never answered is most likely a wrong address
LONGEST_PAUSE = 300  # seconds
LONGEST_BACKOFF = 120  # seconds, of our own choosing
MODEL_HALT = 60  # seconds; it covers the requests in flight, and the runner sends no more
HALTING_CODES = (Code.CREDENTIALS, Code.QUOTA_EXHAUSTED)


@dataclass
class _Account:
    reached: bool = False
    served: Counter[str] = field(default_factory=Counter)  # replies, by model
    halt: Unscored | None = None
    spent: dict[str, tuple[Unscored, float]] = field(default_factory=dict)  # by model; until when
    held_until: float = 0
    overloaded_until: dict[str, float] = field(default_factory=dict)  # by model

    def halt_of(self, model: str) -> Unscored | None:
        spent, until = self.spent.get(model, (None, 0))
        return self.halt or (spent if time.monotonic() < until else None)


_accounts: dict[str, _Account] = {}


def valid_reply(
    provider: Provider, call: Callable[[int], Reply], read: Callable[[str], object], usage: Usage
) -> Reply:
    """`call` takes the number of replies rejected so far; `read` rejects with a ValueError."""
    account = _accounts.setdefault(provider.account, _Account())
    meter.so_far.set(usage)
    for rejected in range(REPLY_ATTEMPTS):
        try:
            reply = _delivered(provider, account, call, rejected)
        except Ambiguous as refusal:
            tell(Notice(notice="refusal", code=refusal.code))
            code = Code.JUDGE_FAILED if provider.name in account.served else refusal.code
            raise Unscored(code, refusal.reason) from None
        except ModelSpent as error:
            if not account.halt_of(provider.name):
                account.spent[provider.name] = error, time.monotonic() + MODEL_HALT
            tell(Notice(notice="spent"))
            raise
        except Unscored as error:
            if error.code in HALTING_CODES:
                account.halt = error
            raise
        if reply.misconfigured:
            raise Unscored(Code.CANNOT_START, reply.misconfigured)
        note_version(usage, reply.model_version)
        if reason := provider.substitution(reply.model_version):
            raise Unscored(Code.JUDGE_FAILED, reason)
        flaw = reply.flaw or flaw_in(reply.text, read)
        if not flaw:
            return reply
    reason = f"{provider.name} gave no usable reply in {REPLY_ATTEMPTS} attempts: {flaw}"
    raise Unscored(Code.JUDGE_FAILED, reason)


def note_version(usage: Usage, version: str) -> None:
    if version and version not in usage.model_versions:
        usage.model_versions.append(version)


def flaw_in(text: str, read: Callable[[str], object]) -> str:
    if not text.strip():
        return "the reply was empty"
    try:
        read(text)
    except ValidationError as error:
        return f"the reply was malformed ({explain(error)[:200]})"
    except ValueError as error:
        return str(error)
    return ""


def _delivered(
    provider: Provider, account: _Account, call: Callable[[int], Reply], rejected: int
) -> Reply:
    failures, resume = _Failures(provider.name), 0.0
    while True:
        _wait(account, provider.name, resume)
        try:
            reply = call(rejected)
        except Unscored as error:
            meter.charge(Usage(calls=isinstance(error, Refused)))
            raise
        except Transient as fault:
            meter.charge(Usage(calls=not fault.unreachable, estimated_calls=fault.maybe_billed))
            account.reached |= not fault.unreachable
            is_spell = failures.is_spell(account.served[provider.name]) and fault.overloaded
            # The spread keeps requests that failed together from returning together.
            pause = failures.pause_after(fault, account.reached) * random.uniform(1, 1.25)
            if pause:
                tell(Notice(notice="pause", seconds=pause, text=f"{provider.name}: {fault}"))
            resume = time.monotonic() + pause
            if fault.holds_account:
                account.held_until = max(account.held_until, resume)
            if is_spell:
                account.overloaded_until[provider.name] = resume
        else:
            meter.charge(meter.usage_of(reply, is_billed=provider.is_billed), reply.tier)
            account.reached = True
            account.served[provider.name] += 1
            account.overloaded_until.pop(provider.name, None)
            return reply


class _Failures:
    """Of one call."""

    def __init__(self, model: str) -> None:
        self._model, self._start = model, time.monotonic()
        self._counted = self._unpaced = self._busy = self._passed_over = 0
        self._replies: int | None = None

    def is_spell(self, replies: int) -> bool:
        """Whether the model, with so many replies in all, gave none since this call last failed."""
        has_answered, self._replies = self._replies not in (None, replies), replies
        self._passed_over += has_answered
        return not has_answered

    def pause_after(self, fault: Transient, reached: bool) -> float:
        """Raises Unscored if the call is not worth another attempt."""
        if fault.patience:
            self._busy += 1
            gives_up = time.monotonic() - self._start > fault.patience
            if fault.overloaded and gives_up:
                reason = f"{self._model} has been overloaded for {fault.patience / 3600:g} hours"
                reason += f"; run again later ({fault})"
                raise ModelSpent(Code.CANNOT_START, reason) from None
            # A model that keeps answering the other calls has something against this one.
            gives_up |= fault.overloaded and self._passed_over >= PACED_ATTEMPTS
            # Advice that has not helped so many times is too short.
            own = self._busy - 1 if fault.wait is None else self._busy - PACED_ATTEMPTS
            pause = max(fault.wait or 0, min(2 ** min(own, 10), LONGEST_BACKOFF) * (own >= 0))
        else:
            self._counted += 1
            self._unpaced += fault.wait is None
            allowed = FAULT_ATTEMPTS if reached else FIRST_CONTACT_ATTEMPTS
            gives_up = self._counted >= PACED_ATTEMPTS or self._unpaced >= allowed
            pause = 2.0 ** (self._unpaced - 1) if fault.wait is None else fault.wait
        if gives_up:
            code = Code.CANNOT_START if fault.unreachable else Code.JUDGE_FAILED
            code = Code.QUOTA_EXHAUSTED if fault.holds_account else code
            times = self._counted + self._busy
            raise Unscored(code, f"{self._model} failed {times} times: {fault}") from None
        if pause > max(LONGEST_PAUSE, fault.patience):
            reason = f"{self._model} asks for a pause of {pause:.0f} s; run again after it"
            raise ModelSpent(Code.QUOTA_EXHAUSTED, f"{reason} ({fault})") from None
        return float(pause)


def _wait(account: _Account, model: str, resume: float) -> None:
    while not (halt := account.halt_of(model)):
        held_until = max(account.held_until, account.overloaded_until.get(model, 0))
        left = max(resume, held_until) - time.monotonic()
        meter.refuse_if_draining()
        if left <= 0:
            return
        draining.wait(min(left, 0.2))
    raise type(halt)(halt.code, halt.reason)
