"""Finds a model's files in the model cache, and downloads those that are absent.

The layout is `CACHE/OWNER/REPO/FILE` with no links, so a file placed there by hand works too.
"""

import bz2
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock

from metric_tools.contract import Code, Unscored
from metric_tools.serving.spec import Weights, tool_spec
from metric_tools.storage.store import file_digest, write_text

MODEL_CACHE_VARIABLE = "MULTIREF_COMPASS_MODEL_CACHE"
DOWNLOADS = ".downloads.json"  # file -> the revision and SHA-256 it had when it was downloaded
REPOSITORY_PATTERNS = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_PATIENTLY: dict[str, Any] = {"follow_redirects": True, "timeout": 30}


def model_folder(tool: str, name: str) -> Path:
    """The folder that holds the model `name` of a tool; what a tool's loader calls."""
    cache = os.environ.get(MODEL_CACHE_VARIABLE)
    if not cache:
        raise Unscored(Code.WEIGHTS_MISSING, f"set {MODEL_CACHE_VARIABLE} to a folder for weights")
    return fetch(tool_spec(tool).weights_of(name), Path(cache))


def fetch(weights: Weights, cache: Path) -> Path:
    folder = folder_of(weights, cache)
    if is_present(weights, cache):
        return folder
    with _with_its_cure(weights, folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if not is_present(weights, cache):
                _download(weights, folder)
    return folder


def require_obtainable(weights: Weights, cache: Path) -> None:
    """Raises as `fetch` would if an absent model is not on offer. Downloads nothing."""
    if is_present(weights, cache):
        return
    import huggingface_hub as hub

    folder = folder_of(weights, cache)
    with _with_its_cure(weights, folder):
        for name in weights.files or list(weights.sha256) or ["config.json"]:
            if (folder / name).is_file():
                continue
            if weights.urls:
                hub.get_session().head(weights.urls[name], **_PATIENTLY).raise_for_status()
            else:
                url = hub.hf_hub_url(weights.repo, name, revision=weights.revision or None)
                hub.get_hf_file_metadata(url, retry_on_errors=True)


@contextmanager
def _with_its_cure(weights: Weights, folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client raises many kinds, and the cure is the same
        root = error.__cause__ or error  # the client words a refusal as a lost connection
        cause = str(root).strip().partition("\n")[0]
        raise Unscored(
            Code.WEIGHTS_MISSING,
            f"cannot download {weights.repo} ({type(root).__name__}: {cause}); "
            f"get {_source_of(weights)} and put them in {folder}{original_of(weights)}",
        ) from None


def _source_of(weights: Weights) -> str:
    if weights.urls:
        return ", ".join(
            f"{name} {'by unpacking' if url.endswith('.bz2') else 'from'} {url}"
            for name, url in weights.urls.items()
        )
    wanted = ", ".join(weights.files) or "its configuration and safetensors files"
    revision = f" at the revision {weights.revision}" if weights.revision else ""
    return f"{wanted} from https://huggingface.co/{weights.repo}{revision}"


def original_of(weights: Weights) -> str:
    """The end of a sentence about a file that cannot be had from the repository."""
    return f"; the authors' own copy comes from {weights.original}" if weights.original else ""


def folder_of(weights: Weights, cache: Path) -> Path:
    parts = weights.repo.split("/")
    if len(parts) != 2 or any(part in ("", ".", "..") for part in parts):
        raise Unscored(Code.WEIGHTS_MISSING, f"the model name '{weights.name}' is not OWNER/NAME")
    return cache.joinpath(*parts)


def is_present(weights: Weights, cache: Path) -> bool:
    folder = folder_of(weights, cache)
    if weights.files:
        return all((folder / name).is_file() for name in weights.files)
    return any(folder.glob("*.safetensors"))


def files_of(weights: Weights, folder: Path) -> list[str]:
    """The files that make up a fetched model, relative to its folder."""
    found = (path.name for pattern in REPOSITORY_PATTERNS for path in folder.glob(pattern))
    return weights.files or sorted(name for name in found if not name.startswith("."))


def downloads(folder: Path) -> dict[str, dict[str, str]]:
    record = folder / DOWNLOADS
    return json.loads(record.read_text(encoding="utf-8")) if record.is_file() else {}


def _download(weights: Weights, folder: Path) -> None:
    """Download beside the folder and move in afterwards, so that no half file is ever loaded."""
    staging = folder.with_name(f".{folder.name}.partial")
    absent = [name for name in weights.files if not (folder / name).is_file()]
    (_from_makers if weights.urls else _from_hub)(weights, absent, staging)
    names = absent or files_of(weights, staging)
    if not absent and not any(staging.glob("*.safetensors")):
        raise FileNotFoundError("the repository has no safetensors file")

    record = downloads(folder)
    for name in names:
        # The first line of the hub client's note on a file is the commit that it came from.
        note = staging / ".cache/huggingface/download" / f"{name}.metadata"
        revision = note.read_text().partition("\n")[0] if note.is_file() else ""
        record[name] = {"revision": revision, "sha256": file_digest(staging / name)}
        if weights.sha256.get(name, record[name]["sha256"]) != record[name]["sha256"]:
            (staging / name).unlink()
            raise ValueError(f"{name} does not have the pinned SHA-256 {weights.sha256[name]}")
    write_text(folder / DOWNLOADS, json.dumps(record, indent=2))
    for name in sorted(names, key=lambda name: name.endswith(".safetensors")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    shutil.rmtree(staging)


def _from_makers(weights: Weights, names: list[str], folder: Path) -> None:
    import huggingface_hub as hub  # its session follows the user's proxy, and HF_HUB_OFFLINE

    folder.mkdir(exist_ok=True)
    for name in names:
        url = weights.urls[name]
        content = hub.get_session().get(url, **_PATIENTLY).raise_for_status().content
        (folder / name).write_bytes(bz2.decompress(content) if url.endswith(".bz2") else content)


def _from_hub(weights: Weights, names: list[str], folder: Path) -> None:
    """The named files; with none named, the repository's configuration and safetensors files."""
    import huggingface_hub as hub  # slow to import, and most runs download nothing
    from huggingface_hub.utils import disable_progress_bars

    repo, revision = weights.repo, weights.revision or None
    with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
        for name in names:
            hub.hf_hub_download(repo, name, revision=revision, local_dir=folder)
        if not names:
            hub.snapshot_download(
                repo,
                revision=revision,
                local_dir=folder,
                allow_patterns=REPOSITORY_PATTERNS,
                ignore_patterns=["*/*"],
            )
