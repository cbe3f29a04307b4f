"""Where the package's own files and the caches are."""

import errno
import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries images/ and manifests/ inside the package; a checkout has them at its root.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
IMAGES = BUNDLED / "images"
MANIFESTS = BUNDLED / "manifests"
TRIAL_CLIP = _PACKAGE / "setup/live_check.mp4"  # what `doctor` decodes, and shows to a judge


def expanded(path: str | Path) -> Path:
    """Absolute, with `~` written out. What cannot be a path raises an OSError that names it."""
    try:
        full = Path(path).expanduser().absolute()
    except RuntimeError:
        raise OSError(errno.ENOENT, "there is no such home folder", str(path)) from None
    try:
        full.stat()
    except OSError as error:  # it need not exist yet
        if error.errno == errno.ELOOP:
            raise
    return full


def cache_root() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "multiref-compass"
    return expanded(os.environ.get("MULTIREF_COMPASS_CACHE_ROOT") or default).resolve()


def model_cache() -> Path:
    named = os.environ.get("MULTIREF_COMPASS_MODEL_CACHE")
    return expanded(named or cache_root() / "models").resolve()
