"""Where the package's own files and the caches are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries images/ and manifests/ inside the package; a checkout has them at its root.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
IMAGES = BUNDLED / "images"
MANIFESTS = BUNDLED / "manifests"


def variable(name: str) -> str | None:
    """MULTIREF_COMPASS_<name>, or else the original's older FINALEVAL_<name>."""
    return os.environ.get(f"MULTIREF_COMPASS_{name}") or os.environ.get(f"FINALEVAL_{name}") or None


def cache_root() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "multiref-compass"
    return Path(variable("CACHE_ROOT") or default).expanduser().resolve()


def model_cache() -> Path:
    return Path(variable("MODEL_CACHE") or cache_root() / "models").expanduser().resolve()
