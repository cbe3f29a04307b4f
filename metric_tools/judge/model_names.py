"""What a model's name tells: whether it is the one that was asked for, and who serves it."""

import re
from urllib.parse import urlsplit

OLLAMAS_PORT = 11434

_VERSION = r"([-@]\d[\d-]{2,})?"  # such as -002 or -2026-05-13


def is_substitute(asked: str, served: str) -> bool:
    """`served` is the name in a reply. An alias such as `-latest` may stand for any model."""
    if not served or asked.endswith("-latest"):
        return False
    shorter, longer = sorted((_bare(asked), _bare(served)), key=len)
    return not re.fullmatch(re.escape(shorter) + _VERSION, longer)


def is_ollamas(judge: str, base_url: str) -> bool:
    """Whether Ollama runs it on a machine of the user's, as its port or a name's tag shows."""
    kind, _, model = judge.partition(":")
    if kind != "openai" or not base_url or is_in_ollamas_cloud(model):
        return False
    is_tagged = re.fullmatch(r"[\w.-]+:(latest|[\d.]+[bm](-[\w-]+)?)", model)
    return urlsplit(base_url).port == OLLAMAS_PORT or bool(is_tagged)


def is_in_ollamas_cloud(model: str) -> bool:
    return model.endswith((":cloud", "-cloud"))


def _bare(name: str) -> str:
    """Without what servers add: an owner or a folder, Ollama's own tags, a file's suffix."""
    return re.sub(r"(:latest|[:-]cloud|\.gguf)$", "", name.rpartition("/")[2].casefold())
