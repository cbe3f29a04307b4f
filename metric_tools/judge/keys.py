"""Which variable holds the secret for an address. A vendor's key goes to no one else's server."""

import ipaddress
import os
import re
from urllib.parse import urlsplit

OWN_KEY = "MULTIREF_COMPASS_JUDGE_API_KEY"  # for any address but a vendor's
ACCOUNT_FILES = ("MULTIREF_COMPASS_GEMINI_CREDENTIALS", "FINALEVAL_GEMINI_CREDENTIALS")

_VENDORS_VARIABLES = {"gemini": (*ACCOUNT_FILES, "GEMINI_API_KEY"), "openai": ("OPENAI_API_KEY",)}
_VENDORS_HOSTS = {
    "gemini": r"(generativelanguage|([a-z0-9-]+-)?aiplatform(\.[a-z0-9-]+\.rep)?)\.googleapis\.com",
    "openai": r"([a-z0-9-]+\.)?api\.openai\.com",
}


def secret_variable(kind: str, base_url: str) -> str:
    """The first that is set of those that this address may be sent; or nothing."""
    if is_vendors(kind, base_url):
        allowed = _VENDORS_VARIABLES[kind]
    else:
        allowed = (OWN_KEY, *(_VENDORS_VARIABLES[kind] if _is_loopback(base_url) else ()))
    return next((name for name in allowed if os.environ.get(name, "").strip()), "")


def how_to_give_a_key(kind: str, base_url: str) -> str:
    if is_vendors(kind, base_url) or _is_loopback(base_url):
        return f"set {kind.upper()}_API_KEY" + f" or {ACCOUNT_FILES[0]}" * (kind == "gemini")
    return f"set {OWN_KEY}, since {kind.upper()}_API_KEY goes only to its vendor, over HTTPS"


def is_vendors(kind: str, base_url: str) -> bool:
    return not base_url or bool(re.match(rf"https://{_VENDORS_HOSTS[kind]}(:443)?(/|$)", base_url))


def _is_loopback(base_url: str) -> bool:
    if "\\" in base_url:  # parsers disagree on which host such an address names
        return False
    host = urlsplit(base_url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
