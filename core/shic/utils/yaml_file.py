"""YAML files, read with each key's line number.

Scalars stay text until an option's type says what they are. So `1e-8` can be a number, and a
population named `NO` or a region `1:30` is not turned into one.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from shic.utils import limits
from shic.utils.errors import ShicError


class Section(dict[str, Any]):
    """A YAML mapping that remembers the file and line of each key."""

    def __init__(self) -> None:
        super().__init__()
        self.origins: dict[str, tuple[Path, int]] = {}


def overlay(*layers: Mapping[str, Any]) -> Section:
    """The keys of all layers, later ones winning, each keeping its origin."""
    merged = Section()
    for layer in layers:
        for key, value in layer.items():
            merged[key] = value
            merged.origins.pop(key, None)
        merged.origins.update(getattr(layer, "origins", {}))
    return merged


def read_yaml(path: Path) -> Section:
    remedy = "Is this the right file?"
    limits.check_limit(f"Bytes in {path}", path.stat().st_size, limits.MAX_YAML_BYTES, remedy)
    text = path.read_bytes()
    try:
        _check_depth(text, path)
        root = yaml.compose(text, Loader=yaml.SafeLoader)
        document = None if root is None else _Builder(path).build(root, depth=0)
    except yaml.YAMLError as error:
        raise ShicError(_syntax_message(path, error)) from error
    if not isinstance(document, Section):
        raise ShicError(f"{path} holds no settings. Write them as 'key: value' lines.")
    return document


def yaml_text(document: Any) -> str:
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _syntax_message(path: Path, error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return (
            f"{path}, line {error.problem_mark.line + 1}: not valid YAML ({error.problem}). "
            "Indent with spaces, not tabs, and check the brackets and quotes."
        )
    return f"{path} is not UTF-8 text. Save it as UTF-8."


def _check_depth(text: bytes, path: Path) -> None:
    """Count levels on the event stream, before the recursive composer can overflow."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        limits.check_limit(f"Nesting in {path}", depth, limits.MAX_YAML_DEPTH, "Flatten it.")


class _Builder:
    """Turns nodes into plain data, counting as it goes since aliases can multiply a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        remedy = "Use fewer aliases."
        limits.check_limit(f"Values in {self.path}", self.values, limits.MAX_YAML_VALUES, remedy)
        limits.check_limit(f"Nesting in {self.path}", depth, limits.MAX_YAML_DEPTH, remedy)
        if isinstance(node, yaml.MappingNode):
            return self._section(node, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        return None if node.tag.endswith(":null") else node.value

    def _section(self, node: yaml.MappingNode, depth: int) -> Section:
        section = Section()
        inherited: list[Section] = []
        for key_node, value_node in node.value:
            key, line = str(key_node.value).strip(), key_node.start_mark.line + 1
            value = self.build(value_node, depth + 1)
            if key_node.tag.endswith(":merge"):
                inherited += reversed(value) if isinstance(value, list) else [value]
                if not all(isinstance(layer, Section) for layer in inherited):
                    raise ShicError(f"{self.path}, line {line}: '<<' must name a mapping.")
            elif key in section:
                raise ShicError(
                    f"{self.path}, line {line}: '{key}' is already set on line "
                    f"{section.origins[key][1]}. Keep one of the two."
                )
            else:
                section[key] = value
                section.origins[key] = (self.path, line)
        return overlay(*inherited, section)
