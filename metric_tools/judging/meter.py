"""Tells the runner of each paid call: before it goes, and once it is known what it took."""

from contextvars import ContextVar

from metric_tools.contract import Code, Notice, Unscored, Usage
from metric_tools.judging.provider import Reply
from metric_tools.serving.notices import draining, listener, tell

TOKEN_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")

so_far: ContextVar[Usage] = ContextVar("so_far")  # of the request that this thread serves


def announce_call(estimate: Usage, most_output_tokens: int, batch_key: str = "") -> None:
    """A provider whose calls are paid for does this last of all before it sends one."""
    refuse_if_draining()
    usage = so_far.get(Usage())
    tell(
        Notice(
            notice="call",
            usage=usage.model_copy(update={"calls": usage.calls + 1}),
            estimate=estimate,
            most_output_tokens=most_output_tokens,
            key=batch_key,
        )
    )
    runner = listener.get()
    refusal = runner.refusal() if runner and runner.metered else ""
    refuse_if_draining()
    if refusal:
        raise Unscored(Code.COST_LIMIT, refusal)


def refuse_if_draining() -> None:
    if draining.is_set():
        raise Unscored(Code.INTERRUPTED, "the run was interrupted; run it again to resume")


def charge(call: Usage, tier: str = "standard") -> None:
    """Ends the call that was announced last."""
    usage = so_far.get(Usage())
    for name in ("calls", "estimated_calls", *TOKEN_COUNTS):
        setattr(usage, name, getattr(usage, name) + getattr(call, name))
    tell(Notice(notice="charge", usage=call, tier=tier))


def usage_of(reply: Reply, *, is_billed: bool = True) -> Usage:
    """Counts that are missing, or cannot be true, are unknown. The reply may still be sound."""
    versions = [reply.model_version] if reply.model_version else []
    counts = {name: getattr(reply, name) for name in TOKEN_COUNTS}
    usage = Usage(calls=1, model_versions=versions, **counts)
    fresh = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
    is_whole = usage.input_tokens and (usage.output_tokens or not reply.text)
    if usage.is_possible() and fresh >= 0 and (is_whole or not is_billed):
        return usage
    return Usage(calls=1, estimated_calls=1, model_versions=versions)
