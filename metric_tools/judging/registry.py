"""One record for each provider of judges, and the options of the tools that serve them.

The runner reads this too, so it imports nothing but the contract.
"""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, HttpUrl

from metric_tools.contract import Code, Options, Unscored

OWN_KEY = "MULTIREF_COMPASS_JUDGE_API_KEY"  # for any address but a vendor's
MAX_ACCOUNT_BYTES = 2**20
OLLAMAS_PORT = 11434
LOOPBACK = ("localhost", "127.0.0.1", "::1")  # may get a vendor's key, so no proxy is used

_VERSION = r"([-@]\d[\d-]{2,})?"  # such as -002 or -2026-05-13


@dataclass(frozen=True, eq=False)
class ProviderSpec:
    name: str  # as in --judge NAME:MODEL
    title: str
    tool: str = "judge"
    client: str = ""  # MODULE.CLASS in that tool's folder, if the model is remote
    defaults: Mapping[str, str] = field(default_factory=dict)  # `pro` and `flash` -> model
    hears: bool = False  # unless the user says otherwise
    takes_video: bool = False  # or else it is shown a clip as stills
    address: str = ""  # the vendor's; empty if the client's SDK knows it
    hosts: str = ""  # a pattern for the vendor's. Its secrets go to no one else's server
    key_variable: str = ""
    account_variables: tuple[str, ...] = ()  # name a service account's file, which comes first
    may_be_self_hosted: bool = False  # such a server seldom wants a key, and may be Ollama
    quota_returns: str = "when it is back"

    @property
    def is_remote(self) -> bool:
        return bool(self.client)

    def is_vendors(self, base_url: str) -> bool:
        return not base_url or bool(re.match(rf"https://({self.hosts})(:443)?(/|$)", base_url))

    def needs_key(self, base_url: str) -> bool:
        return self.is_remote and (self.is_vendors(base_url) or not self.may_be_self_hosted)

    def secret_variable(self, base_url: str = "") -> str:
        """The first that is set of those that this address may be sent; or nothing."""
        allowed = (*self.account_variables, self.key_variable)
        if not self.is_vendors(base_url):
            allowed = (OWN_KEY, *(allowed if _is_loopback(base_url) else ()))
        return next((name for name in allowed if os.environ.get(name, "").strip()), "")

    def secrets(self, base_url: str) -> dict[str, str]:
        """From the environment, as a request holds them."""
        name = self.secret_variable(base_url)
        if name in self.account_variables:
            return {"service_account": _service_account(name)}
        return {"api_key": os.environ[name].strip()} if name else {}

    def how_to_give_a_key(self, base_url: str) -> str:
        if self.is_vendors(base_url) or _is_loopback(base_url):
            return "set " + " or ".join([self.key_variable, *self.account_variables[:1]])
        return f"set {OWN_KEY}, since {self.key_variable} goes only to its vendor, over HTTPS"

    def is_ollamas(self, model: str, base_url: str) -> bool:
        """Whether Ollama runs it on a machine of the user's, as its port or a name's tag shows."""
        if not (self.may_be_self_hosted and base_url) or is_in_ollamas_cloud(model):
            return False
        is_tagged = re.fullmatch(r"[\w.-]+:[\d.]*[a-z][\w.-]*", model)
        return urlsplit(base_url).port == OLLAMAS_PORT or bool(is_tagged)


GEMINI = ProviderSpec(
    "gemini",
    "Gemini",
    client="gemini_batch.GeminiBatch",
    # The protocol's gemini-3.5-flash is served only by Vertex; the Developer API answers that id
    # with gemini-3.6-flash. This is the nearest that both serve.
    defaults={"pro": "gemini-3.1-pro-preview", "flash": "gemini-3.8-flash"},
    hears=True,
    takes_video=True,
    hosts=r"(generativelanguage|([a-z0-9-]+-)?aiplatform(\.[a-z0-9-]+\.rep)?)\.googleapis\.com",
    key_variable="GEMINI_API_KEY",
    account_variables=("MULTIREF_COMPASS_GEMINI_CREDENTIALS", "FINALEVAL_GEMINI_CREDENTIALS"),
    quota_returns="after midnight Pacific time",
)
OPENAI = ProviderSpec(
    "openai",
    "OpenAI",
    client="openai_batch.OpenAIBatch",
    address="https://api.openai.com/v1",
    hosts=r"([a-z0-9-]+\.)?api\.openai\.com",
    key_variable="OPENAI_API_KEY",
    may_be_self_hosted=True,
)
LOCAL = ProviderSpec("local", "a local judge", tool="local_judge")  # tool.toml names its model

PROVIDERS = {provider.name: provider for provider in (GEMINI, OPENAI, LOCAL)}
REMOTE = {name: provider for name, provider in PROVIDERS.items() if provider.is_remote}
DEFAULT_PROVIDER = GEMINI


class JudgeOptions(Options):
    """The options of every tool that serves judged tasks."""

    fps: float = Field(4, gt=0, le=24)
    max_images: int | None = Field(None, ge=1)
    hears: bool | None = None  # None: as the provider's record says
    rejudge: bool = False
    repeats: int = Field(1, ge=1)
    model_version: str = ""  # a cached reply that names another is asked for again
    min_face_score: float | None = Field(None, ge=1, le=5)  # None: the protocol's


class RemoteOptions(JudgeOptions):
    judge: str | None = Field(None, pattern=rf"^({'|'.join(REMOTE)}):\S+$")
    base_url: HttpUrl | None = None
    location: str = Field("global", pattern=r"^[a-z0-9-]+$")  # Vertex's
    timeout: float = Field(300, gt=0)  # seconds a call
    tier: Literal["standard", "flex", "batch"] = "standard"
    checks_context: Literal[True] = True  # of Ollama; it always does, so this only marks a key


def provider_of(judge: str) -> ProviderSpec | None:
    """Of PROVIDER or PROVIDER:MODEL."""
    return PROVIDERS.get(judge.partition(":")[0])


def is_substitute(asked: str, served: str) -> bool:
    """`served` is the name in a reply. An alias such as `-latest` may stand for any model."""
    if not served or asked.endswith("-latest"):
        return False
    shorter, longer = sorted((_bare(asked), _bare(served)), key=len)
    return not re.fullmatch(re.escape(shorter) + _VERSION, longer)


def is_in_ollamas_cloud(model: str) -> bool:
    return model.endswith((":cloud", "-cloud"))


def _bare(name: str) -> str:
    """Without what servers add: an owner or a folder, Ollama's own tags, a file's suffix."""
    return re.sub(r"(:latest|[:-]cloud|\.gguf)$", "", name.rpartition("/")[2].casefold())


def _is_loopback(base_url: str) -> bool:
    if "\\" in base_url:  # parsers disagree on which host such an address names
        return False
    return urlsplit(base_url).hostname in LOOPBACK


def _service_account(variable: str) -> str:
    path = os.environ[variable]
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MAX_ACCOUNT_BYTES)
        json.loads(content)["project_id"]
    except OSError as error:
        raise Unscored(Code.CREDENTIALS, f"{variable} names {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RuntimeError):
        cause = f"{path} is not a service account's JSON with a project_id"
        raise Unscored(Code.CREDENTIALS, cause) from None
    return content.decode(json.detect_encoding(content))
