"""Gets one valid reply out of a provider, or says why there is none."""

import random
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from pydantic import ValidationError

from metric_tools.contract import Code, Notice, Unscored, Usage, explain
from metric_tools.judging.provider import Ambiguous, Provider, Refused, Reply, Transient
from metric_tools.serving.notices import draining, tell

REPLY_ATTEMPTS = 3  # each unusable reply is paid for
FAULT_ATTEMPTS = 6  # with pauses of about 1, 2, 4, 8 and 16 s
PACED_ATTEMPTS = 12  # where the server says how long to wait
FIRST_CONTACT_ATTEMPTS = 2  # a server that has never answered is most likely a wrong address
LONGEST_PAUSE = 300  # seconds
HALTING_CODES = (Code.CREDENTIALS, Code.QUOTA_EXHAUSTED)


@dataclass
class _Account:
    reached: bool = False
    served: set[str] = field(default_factory=set)  # the models that have replied
    halt: Unscored | None = None
    halted: threading.Event = field(default_factory=threading.Event)


_accounts: dict[str, _Account] = {}
_usage: ContextVar[Usage] = ContextVar("usage")  # of the request that this thread serves


def valid_reply(
    provider: Provider, call: Callable[[int], Reply], read: Callable[[str], object], usage: Usage
) -> Reply:
    """`call` takes the number of replies rejected so far; `read` rejects with a ValueError."""
    account = _accounts.setdefault(provider.account, _Account())
    _usage.set(usage)
    for rejected in range(REPLY_ATTEMPTS):
        try:
            reply = _delivered(provider, account, call, rejected, usage)
        except Ambiguous as refusal:
            tell(Notice(notice="refusal", code=refusal.code))
            code = Code.JUDGE_FAILED if provider.name in account.served else refusal.code
            raise Unscored(code, refusal.reason) from None
        except Unscored as error:
            if error.code in HALTING_CODES:
                account.halt = error
                account.halted.set()
            raise
        _count_tokens(provider, reply, usage)
        note_version(usage, reply.model_version)
        flaw = reply.flaw or flaw_in(reply.text, read)
        if not flaw:
            return reply
    reason = f"{provider.name} gave no usable reply in {REPLY_ATTEMPTS} attempts: {flaw}"
    raise Unscored(Code.JUDGE_FAILED, reason)


def announce_call() -> None:
    """A provider whose calls are paid for does this last of all before it sends one."""
    _refuse_if_draining()
    usage = _usage.get(Usage())
    tell(Notice(notice="call", usage=usage.model_copy(update={"calls": usage.calls + 1})))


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
    provider: Provider, account: _Account, call: Callable[[int], Reply], rejected: int, usage: Usage
) -> Reply:
    failures = unpaced = 0
    while account.halt is None:
        _refuse_if_draining()
        try:
            reply = call(rejected)
        except Refused:
            usage.calls += 1
            raise
        except Transient as fault:
            if not fault.unreachable:
                usage.calls += 1
                account.reached = True
            failures += 1
            unpaced += fault.wait is None
            allowed = FAULT_ATTEMPTS if account.reached else FIRST_CONTACT_ATTEMPTS
            if failures >= PACED_ATTEMPTS or unpaced >= allowed:
                code = Code.CANNOT_START if fault.unreachable else Code.JUDGE_FAILED
                raise Unscored(code, f"{provider.name} failed {failures} times: {fault}") from None
            pause = 2.0 ** (unpaced - 1) if fault.wait is None else fault.wait
            if pause > LONGEST_PAUSE:
                reason = f"{provider.name} asks for a pause of {pause:.0f} s; run again after it"
                raise Unscored(Code.QUOTA_EXHAUSTED, f"{reason} ({fault})") from None
            # The spread keeps requests that failed together from returning together.
            _wait(account, pause * random.uniform(1, 1.25), f"{provider.name}: {fault}")
        else:
            usage.calls += 1
            account.reached = True
            account.served.add(provider.name)
            return reply
    raise Unscored(account.halt.code, account.halt.reason)


def _wait(account: _Account, seconds: float, cause: str) -> None:
    if seconds:
        tell(Notice(notice="pause", seconds=seconds, text=cause))
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        if draining.is_set() or account.halted.wait(min(left, 0.2)):
            return


def _refuse_if_draining() -> None:
    if draining.is_set():
        raise Unscored(Code.INTERRUPTED, "the run was interrupted; run it again to resume")


def _count_tokens(provider: Provider, reply: Reply, usage: Usage) -> None:
    """A sound reply is not thrown away for a count that cannot be true."""
    names = ("input_tokens", "cached_tokens", "output_tokens")
    counts = {name: getattr(reply, name) for name in names}
    if not Usage(**counts).is_possible():
        text = f"{provider.name} reports impossible token counts, which the cost leaves out"
        tell(Notice(notice="warning", text=text))
        return
    for name, count in counts.items():
        setattr(usage, name, getattr(usage, name) + count)
