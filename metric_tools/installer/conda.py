"""Installs conda-forge's packages from a lock, whose lines are PLATFORM SUBDIR/FILE SHA256."""

import asyncio
import hashlib
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx2
import rattler
from rattler.package import BuildString

from metric_tools.installer.mirror import CONDA_MIRROR


class DownloadError(Exception):
    """Its message holds no address, since a mirror's may hold a password."""


@dataclass(frozen=True)
class Package:
    subdir: str
    file: str
    sha256: str

    @property
    def stem(self) -> str:
        return self.file.removesuffix(".conda").removesuffix(".tar.bz2")

    @property
    def url(self) -> str:
        return f"{channel()}{self.subdir}/{self.file}"


def channel() -> str:
    mirror = os.environ.get(CONDA_MIRROR, "").rstrip("/")
    return f"{mirror}/conda-forge/" if mirror else rattler.Channel("conda-forge").base_url


def locked(lock: str) -> list[Package]:
    """The packages for this machine; none if the lock does not cover it."""
    own, packages = str(rattler.Subdir.current()), []
    for platform, path, sha256 in map(str.split, lock.splitlines()):
        subdir, file = path.split("/")
        packages += [Package(subdir, file, sha256)] if platform == own else []
    return packages


def link(packages: list[Package], prefix: Path) -> None:
    """Fetches and checks those that the prefix lacks. An install that was cut short goes on."""
    folder = prefix / ".downloads"
    folder.mkdir(parents=True, exist_ok=True)
    absent = [p for p in packages if not (prefix / f"conda-meta/{p.stem}.json").exists()]
    if absent:
        print(f"downloading {len(absent)} packages from conda-forge", file=sys.stderr)
    # Rattler would download them itself, but not through a SOCKS proxy.
    with httpx2.Client(follow_redirects=True, timeout=300) as client, ThreadPoolExecutor(4) as pool:
        list(pool.map(partial(_download, client, folder), absent))
    records = [_record(package, folder) for package in packages]
    asyncio.run(
        rattler.install(records, prefix, folder, execute_link_scripts=False, show_progress=False)
    )
    shutil.rmtree(folder, ignore_errors=True)


def _download(client: httpx2.Client, folder: Path, package: Package) -> None:
    path = folder / package.file
    if path.exists() and _sha256(path) == package.sha256:
        return
    try:
        with client.stream("GET", package.url) as answer, path.open("wb") as file:
            if not answer.is_success:
                raise DownloadError(f"cannot download {package.file} (HTTP {answer.status_code})")
            file.writelines(answer.iter_bytes())
    except httpx2.HTTPError as error:
        raise DownloadError(f"cannot download {package.file} ({error!r})") from None
    if _sha256(path) != package.sha256:
        raise DownloadError(f"{package.file} does not have the locked SHA-256")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _record(package: Package, folder: Path) -> rattler.RepoDataRecord:
    name, version, build = package.stem.rsplit("-", 2)
    facts = rattler.PackageRecord(
        name, version, BuildString(build), 0, package.subdir, sha256=bytes.fromhex(package.sha256)
    )
    file = folder.absolute() / package.file
    return rattler.RepoDataRecord(facts, package.file, file.as_uri(), file.parent.as_uri())
