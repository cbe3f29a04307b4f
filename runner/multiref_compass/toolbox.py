"""The programs that answer requests: our own tools, and a user's image or command."""

import shutil
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from metric_tools.spec import SOURCE, ToolSpec, tool_spec
from metric_tools.store import digest, file_digest
from multiref_compass.errors import InputError
from multiref_compass.locations import IMAGES


@dataclass(frozen=True)
class Tool:
    """One of ours: a folder in metric_tools/ and one in images/."""

    name: str

    @property
    def spec(self) -> ToolSpec:
        return tool_spec(self.name)

    @property
    def lock(self) -> Path:
        return IMAGES / self.name / "requirements.txt"

    @cached_property
    def sources(self) -> dict[str, Path]:
        """The files that its worker runs, by their place in a checkout."""
        folders = ["media", self.name, *self.spec.uses]
        files = [*SOURCE.glob("*.py"), *(p for f in folders for p in (SOURCE / f).rglob("*"))]
        return {
            path.relative_to(SOURCE.parent).as_posix(): path
            for path in sorted(files)
            if path.is_file() and "__pycache__" not in path.parts
        }

    @cached_property
    def build_context(self) -> dict[str, Path]:
        locks = [f"{name}/requirements.txt" for name in ("base", "torch", self.name)]
        recipes = {f"images/{name}": IMAGES / name for name in [*locks, f"{self.name}/Dockerfile"]}
        return recipes | self.sources

    @cached_property
    def code_sha256(self) -> str:
        return _tree_digest(self.sources)

    @cached_property
    def lock_sha256(self) -> str:
        return file_digest(self.lock)

    @cached_property
    def image(self) -> str:
        """The tag changes with the sources, so a stale image is never run."""
        return f"multiref-compass/{self.name}:{_tree_digest(self.build_context)[:12]}"


@dataclass(frozen=True)
class UserImage:
    """An image that a user's profile names."""

    name: str
    spec: ToolSpec

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class UserCommand:
    """A program on the host that a user's profile names. It runs as it is under any runtime."""

    words: tuple[str, ...]
    spec: ToolSpec

    def __hash__(self) -> int:
        return hash(self.words)

    @property
    def name(self) -> str:
        return Path(self.words[0]).name

    @cached_property
    def code_sha256(self) -> str:
        """Covers the words, and the bytes of those that are files."""
        words = [shutil.which(self.words[0]) or self.words[0], *self.words[1:]]
        return digest([file_digest(word) if Path(word).is_file() else word for word in words])


Program = Tool | UserImage | UserCommand


def tool_names() -> list[str]:
    return sorted(path.parent.name for path in SOURCE.glob("*/tool.toml"))


@cache
def tool(name: str) -> Tool:
    if name not in tool_names():
        raise InputError(f"there is no tool '{name}'; the tools are {', '.join(tool_names())}")
    return Tool(name)


def _tree_digest(files: dict[str, Path]) -> str:
    return digest({name: file_digest(path) for name, path in files.items()})
