"""The programs that answer requests: our own tools, and a user's image or command."""

import hashlib
import shutil
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from metric_tools.serving.spec import SOURCE, ToolSpec, tool_spec
from metric_tools.storage.store import digest
from multiref_compass.errors import InputError
from multiref_compass.files.digests import FileDigests
from multiref_compass.locations import IMAGES

SHARED = ("storage", "media", "serving", "models")  # every tool ships these
_TORCH_PIN = b"\ntorch=="


@dataclass(frozen=True)
class Tool:
    """One of ours: a folder in metric_tools/ and one in images/."""

    name: str

    @property
    def spec(self) -> ToolSpec:
        return tool_spec(self.name)

    @cached_property
    def build_context(self) -> dict[str, bytes]:
        """Its files by their place in a checkout. Read once, so that an edit or an upgrade during
        a run cannot put new code under the old code's cache keys."""
        sources = set(SOURCE.glob("*.py"))
        for part in map(Path, [*SHARED, self.name, *self.spec.uses]):
            packages = (SOURCE / parent / "__init__.py" for parent in part.parents)
            sources.update([SOURCE / part, *(SOURCE / part).rglob("*")], packages)
        sources.update(SOURCE.glob("installer/*.py"))
        locks = [f"{name}/requirements.txt" for name in ("installer", "base", "torch", self.name)]
        recipe = [*locks, "base/conda.txt", "torch/conda.txt"]
        paths = {f"images/{name}": IMAGES / name for name in recipe}
        for path in sorted(sources):
            if path.is_file() and "__pycache__" not in path.parts:
                paths[path.relative_to(SOURCE.parent).as_posix()] = path
        files = {name: path.read_bytes() for name, path in paths.items()}
        lock = files[f"images/{self.name}/requirements.txt"]
        return files | {f"images/{self.name}/Dockerfile": _dockerfile(self.name, lock)}

    @property
    def sources(self) -> dict[str, bytes]:
        files = self.build_context.items()
        return {n: c for n, c in files if not n.startswith(("images/", "metric_tools/installer/"))}

    @property
    def lock(self) -> bytes:
        return self.build_context[f"images/{self.name}/requirements.txt"]

    @property
    def has_torch(self) -> bool:
        return _TORCH_PIN in self.lock

    @property
    def conda_lock(self) -> bytes:
        """Its Python and, if it has one, its torch for a CPU."""
        layers = ("base", "torch") if self.has_torch else ("base",)
        return b"".join(self.build_context[f"images/{name}/conda.txt"] for name in layers)

    @cached_property
    def sources_sha256(self) -> str:
        return _tree_digest(self.sources)

    @cached_property
    def code_sha256(self) -> str:
        """Blind to what editors and file managers leave lying in a checkout."""
        return _tree_digest({n: c for n, c in self.sources.items() if _is_code(n)})

    @cached_property
    def lock_sha256(self) -> str:
        return hashlib.sha256(self.lock + self.conda_lock).hexdigest()

    @cached_property
    def image(self) -> str:
        """The tag changes with the sources, so a stale image is never run."""
        return f"multiref-compass/{self.name}:{_tree_digest(self.build_context)[:12]}"


@dataclass(frozen=True)
class UserImage:
    """An image that a user's profile names."""

    name: str
    spec: ToolSpec = field(hash=False)


@dataclass(frozen=True)
class UserCommand:
    """A program on the host that a user's profile names. It runs as it is under any runtime."""

    words: tuple[str, ...]
    spec: ToolSpec = field(hash=False)

    @property
    def name(self) -> str:
        return Path(self.words[0]).name

    @cached_property
    def code_sha256(self) -> str:
        """Covers the words, and the bytes of those that are files."""
        return digest([self._digest_of(word) or word for word in self._resolved])

    def changed_file(self) -> str | None:
        """One that `code_sha256` covers, and that has been written or replaced since."""
        files = filter(self._digest_of, self._resolved)
        return next(filter(self._files.has_changed, files), None)

    def _digest_of(self, word: str) -> str | None:
        return None if "\0" in word else self._files.of(word)

    @cached_property
    def _resolved(self) -> list[str]:
        return [shutil.which(self.words[0]) or self.words[0], *self.words[1:]]

    @cached_property
    def _files(self) -> FileDigests:
        return FileDigests()


Program = Tool | UserImage | UserCommand


def tool_names() -> list[str]:
    return sorted(path.parent.name for path in SOURCE.glob("*/tool.toml"))


@cache
def tool(name: str) -> Tool:
    if name not in tool_names():
        raise InputError(f"there is no tool '{name}'; the tools are {', '.join(tool_names())}")
    return Tool(name)


def _dockerfile(name: str, lock: bytes) -> bytes:
    """Images differ only in their tool's name, and in whether they have the torch layer."""
    lines = (IMAGES / "Dockerfile.template").read_bytes().splitlines(keepends=True)
    kept = (line for line in lines if _TORCH_PIN in lock or b"torch" not in line)
    return b"".join(kept).replace(b"{name}", name.encode())


def _is_code(name: str) -> bool:
    return name.endswith((".py", ".toml")) and "/." not in name


def _tree_digest(files: dict[str, bytes]) -> str:
    return digest({name: hashlib.sha256(content).hexdigest() for name, content in files.items()})
