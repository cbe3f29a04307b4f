"""Gets one valid reply out of a provider, or says why there is none."""

import random
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import ValidationError

from metric_tools.contract import Code, Unscored, Usage, explain
from metric_tools.judging.provider import Provider, Refused, Reply, Transient

REPLY_ATTEMPTS = 3  # each unusable reply is paid for
FAULT_ATTEMPTS = 6  # with pauses of about 1, 2, 4, 8 and 16 s
PACED_ATTEMPTS = 12  # where the server says how long to wait
FIRST_CONTACT_ATTEMPTS = 2  # a server that has never answered is most likely a wrong address
LONGEST_PAUSE = 300  # seconds
HALTING_CODES = (Code.CREDENTIALS, Code.QUOTA_EXHAUSTED)


@dataclass
class _Account:
    reached: bool = False
    halt: Unscored | None = None
    halted: threading.Event = field(default_factory=threading.Event)


_accounts: dict[str, _Account] = {}


def valid_reply(
    provider: Provider, call: Callable[[int], Reply], read: Callable[[str], object], usage: Usage
) -> Reply:
    """`call` takes the number of replies rejected so far; `read` rejects with a ValueError."""
    account = _accounts.setdefault(provider.account, _Account())
    for rejected in range(REPLY_ATTEMPTS):
        try:
            reply = _delivered(provider, account, call, rejected, usage)
        except Unscored as error:
            if error.code in HALTING_CODES:
                account.halt = error
                account.halted.set()
            raise
        usage.input_tokens += reply.input_tokens
        usage.cached_tokens += reply.cached_tokens
        usage.output_tokens += reply.output_tokens
        note_version(usage, reply.model_version)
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
    provider: Provider, account: _Account, call: Callable[[int], Reply], rejected: int, usage: Usage
) -> Reply:
    failures = unpaced = 0
    while account.halt is None:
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
            account.halted.wait(pause * random.uniform(1, 1.25))
        else:
            usage.calls += 1
            account.reached = True
            return reply
    raise Unscored(account.halt.code, account.halt.reason)
