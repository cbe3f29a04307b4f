"""The judged tasks, answered by a remote provider's model."""

import pkgutil
from dataclasses import replace

from metric_tools.contract import Request
from metric_tools.judge.quoting import quote
from metric_tools.judge.remote import Connection
from metric_tools.judging.provider import Provider
from metric_tools.judging.registry import DEFAULT_PROVIDER, REMOTE, RemoteOptions
from metric_tools.protocols.tasks import REMOTE_TASKS, service_tasks
from metric_tools.serving.serve import Service
from metric_tools.storage.memo import memoised

MAX_IN_FLIGHT = 256  # the runner sets the real limit
LONGEST_TIMEOUT = 7 * 86_400  # seconds; more means never, and would overflow a socket's clock


def connection_for(task: str, options: RemoteOptions) -> Connection:
    """It holds no secret yet."""
    name, _, model = (options.judge or DEFAULT_PROVIDER.name).partition(":")
    provider = REMOTE[name]
    return Connection(
        provider,
        model=model or provider.defaults[REMOTE_TASKS[task].tier],
        base_url=str(options.base_url or "").rstrip("/"),
        location=options.location,
        fps=options.fps,
        max_images=options.max_images,
        hears=provider.hears if options.hears is None else options.hears,
        timeout=min(options.timeout, LONGEST_TIMEOUT),
        tier=options.tier,
        waits_out_overload=task != "live_check",  # someone is watching it
    )


def provider_for(_: None, request: Request, options: RemoteOptions) -> Provider:
    connection = connection_for(request.task, options)
    given = {name: value.strip() for name, value in request.secrets.items() if value.strip()}
    secrets = given or connection.provider.secrets(connection.base_url)
    keyed = replace(
        connection,
        api_key=secrets.get("api_key", ""),
        bearer=secrets.get("bearer", ""),
        service_account=secrets.get("service_account", ""),
    )
    return _client(keyed)


@memoised(32)
def _client(connection: Connection) -> Provider:
    """Imported only now, since each SDK takes about a second, and most runs need one of them."""
    module, name = connection.provider.client.split(".")
    return pkgutil.resolve_name(f"metric_tools.judge.{module}:{name}")(connection)


service = Service(
    name="judge",
    options=RemoteOptions,
    load=lambda _: None,
    tasks=service_tasks(provider_for, tasks=REMOTE_TASKS),
    quote=lambda request, options: quote(request, options, connection_for(request.task, options)),
    max_in_flight=MAX_IN_FLIGHT,
    drains=True,
)
