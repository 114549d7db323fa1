"""YAML files, read with each key's line number.

Scalars stay text until an option's type says what they are. So `1e-8` can be a number, and a
population named `NO` or a region `1:30` is not turned into one.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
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
    try:
        root = yaml.compose(checked_yaml_bytes(path), Loader=yaml.SafeLoader)
        document = None if root is None else _plain(root, path)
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


def checked_yaml_bytes(path: Path) -> bytes:
    """A file that is within the limits, even with its aliases written out."""
    remedy = "Is this the right file?"
    limits.check_limit(f"Bytes in {path}", path.stat().st_size, limits.MAX_YAML_BYTES, remedy)
    text = path.read_bytes()
    # The parser that follows explains any fault. That of Demes takes tabs, and this one does not.
    with suppress(yaml.YAMLError):
        _check_extent(yaml.parse(text.replace(b"\t", b" "), Loader=yaml.SafeLoader), path)
    return text


def _check_extent(events: Iterable[Any], path: Path) -> None:
    """On the event stream, before a recursive composer can overflow."""
    values, remedy = 0, "Flatten it, and use fewer aliases."
    # For each open collection: its anchor, the values before it, and the levels within it.
    opened: list[list[Any]] = [[None, 0, 0]]
    anchors: dict[str | None, tuple[int, int]] = {}
    for event in events:
        size, levels = 1, 0
        if isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = 1, limits.MAX_YAML_DEPTH  # It may not contain itself.
            opened.append([event.anchor, values, 0])
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, within = opened.pop()
            size, levels = 0, within + 1
            anchors[anchor] = values - before, levels
        elif isinstance(event, yaml.AliasEvent):
            size, levels = anchors.get(event.anchor, (1, 0))
        values, opened[-1][2] = values + size, max(opened[-1][2], levels)
        limits.check_limit(f"Values in {path}", values, limits.MAX_YAML_VALUES, remedy)
        limits.check_limit(
            f"Nesting in {path}", len(opened) - 1 + levels, limits.MAX_YAML_DEPTH, remedy
        )


def _plain(node: yaml.Node, path: Path) -> Any:
    if isinstance(node, yaml.MappingNode):
        return _section(node, path)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, path) for item in node.value]
    return None if node.tag.endswith(":null") else node.value


def _section(node: yaml.MappingNode, path: Path) -> Section:
    section = Section()
    inherited: list[Section] = []
    for key_node, value_node in node.value:
        key, line = str(key_node.value).strip(), key_node.start_mark.line + 1
        value = _plain(value_node, path)
        if key_node.tag.endswith(":merge"):
            inherited += reversed(value) if isinstance(value, list) else [value]
            if not all(isinstance(layer, Section) for layer in inherited):
                raise ShicError(f"{path}, line {line}: '<<' must name a mapping.")
        elif key in section:
            raise ShicError(
                f"{path}, line {line}: '{key}' is already set on line "
                f"{section.origins[key][1]}. Keep one of the two."
            )
        else:
            section[key] = value
            section.origins[key] = (path, line)
    return overlay(*inherited, section)
