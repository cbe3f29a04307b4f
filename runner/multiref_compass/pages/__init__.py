"""Builds every HTML page. A page's template extends layout.html, and names its own assets."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from metric_tools.storage.store import replacing


def write_page(path: Path, template: Path, **values: Any) -> None:
    """Styles and scripts are found beside the template, or else in this folder."""
    loader = FileSystemLoader([template.parent, Path(__file__).parent])
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.filters |= {
        "joined": lambda names: Markup("\n".join(loader.get_source(jinja, n)[0] for n in names)),
        "sha256": lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
        "inert": _inert,
    }
    pieces = jinja.get_template(template.name).generate(kind=template.stem, **values)
    with replacing(path) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)


def _inert(value: object) -> Markup:
    """JSON that cannot end its script element or hold markup. Bytes are JSON already."""
    text = value.decode() if isinstance(value, bytes) else json.dumps(value, sort_keys=True)
    for character in "<>&'":  # only its strings can hold these
        text = text.replace(character, f"\\u{ord(character):04x}")
    return Markup(text)
