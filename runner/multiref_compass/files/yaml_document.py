"""Reads a YAML file that holds JSON values alone, so that it can be hashed, stored and sent."""

import math
from pathlib import Path
from typing import Any, NoReturn

import yaml

from multiref_compass.errors import InputError
from multiref_compass.files.sheets import read_text

MAX_BYTES = 2**20  # of the file, and of its text with every alias written out
MAX_VALUES = 50_000  # with every alias written out
MAX_DEPTH = 32
MAX_DIGITS = 100

_SCALARS = {"str", "int", "float", "bool", "null"}


def read_yaml(path: Path) -> Any:
    text = read_text(path, MAX_BYTES)
    try:
        loader = _Loader(text, path)
        root = loader.get_single_node()
        if root is None:
            return None
        loader.check(root, ())
        return loader.construct_document(root)
    except RecursionError:
        raise InputError(f"{path} is nested more than {MAX_DEPTH} deep") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two: a bad \U escape
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text)
        self._path = path
        self._values = self._characters = 0

    def check(self, node: yaml.Node, keys: tuple[str, ...]) -> None:
        """Follows aliases, as whatever later writes the values out will."""
        self._values += 1
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            limit = f"{MAX_VALUES} values or {MAX_BYTES >> 20} MB"
            raise InputError(f"{self._path} expands to more than the limit of {limit}")
        if len(keys) > MAX_DEPTH:
            self._refuse(node, keys[:4], f"it holds itself, or is nested over {MAX_DEPTH} deep")
        if isinstance(node, yaml.MappingNode) and _kind(node) == "map":
            self._check_mapping(node, keys)
        elif isinstance(node, yaml.SequenceNode) and _kind(node) == "seq":
            for number, item in enumerate(node.value):
                self.check(item, (*keys, str(number)))
        elif not self._is_json_scalar(node):
            shown = repr(node.value[:40]) if isinstance(node.value, str) else f"!!{_kind(node)}"
            cure = "options must be JSON values, so write text as UTF-8 and in quotes"
            self._refuse(node, keys, f"{shown} is not a JSON value; {cure}")

    def _check_mapping(self, node: yaml.MappingNode, keys: tuple[str, ...]) -> None:
        first: dict[str, yaml.Node] = {}
        numbered = all(_kind(key) == "int" for key, _ in node.value)  # JSON writes them as text
        for key, value in node.value:
            is_text = _kind(key) in ("str", "merge")
            if not isinstance(key, yaml.ScalarNode) or not (is_text or numbered):
                cause = "a key is not text; options must be JSON values, so put it in quotes"
                self._refuse(key, keys, cause)
            if _kind(key) != "merge":
                self.check(key, keys)
            if key.value in first:  # PyYAML would let the last one win, with no word
                self._refuse(first[key.value], (), f"'{key.value}' stands twice")
            first[key.value] = key
            self.check(value, (*keys, key.value))

    def _is_json_scalar(self, node: yaml.Node) -> bool:
        if not isinstance(node, yaml.ScalarNode) or _kind(node) not in _SCALARS:
            return False
        if _kind(node) != "str" and len(node.value) > MAX_DIGITS:
            return False
        try:
            value = self.construct_object(node)
            is_text = b"\0" not in node.value.encode()
        except (ValueError, LookupError):
            return False
        return math.isfinite(value) if isinstance(value, float) else is_text

    def _refuse(self, node: yaml.Node, keys: tuple[str, ...], cause: str) -> NoReturn:
        place = ", ".join(filter(None, [f"line {node.start_mark.line + 1}", ".".join(keys)]))
        raise InputError(f"{self._path}, {place}: {cause}")


def _kind(node: yaml.Node) -> str:
    return node.tag.removeprefix("tag:yaml.org,2002:")
