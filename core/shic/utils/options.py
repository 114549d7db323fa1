"""Options are attrs classes. One class serves YAML, the command line and Python keywords.

A type with its own notation defines `from_setting(value, folder)` and `as_setting()`.
"""

import re
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import attrs
import cattrs

from shic.utils.errors import ShicError, unknown_name
from shic.utils.scalars import parse_bool, parse_float, parse_int, parse_text

T = TypeVar("T")


class OptionError(ShicError):
    """An error whose message already names the key at fault."""


def option(
    default: Any = attrs.NOTHING,
    *,
    help: str,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    argument: bool = False,
    look_up: Callable[[Any], Any] | None = None,
) -> Any:
    """An attrs field with help text and bounds.

    `argument` makes it positional in a command. `look_up` turns a name that a user may give in
    place of the value into that value, and passes anything else through.
    """

    def check_bounds(instance: object, field: Any, value: Any) -> None:
        if value is None:
            return
        if at_least is not None and value < at_least:
            raise ShicError(f"{value} is too small. Give at least {at_least:,}.")
        if above is not None and value <= above:
            raise ShicError(f"{value} is too small. Give more than {above:,}.")
        if at_most is not None and value > at_most:
            raise ShicError(f"{value} is too large. Give at most {at_most:,}.")

    metadata = {"help": help, "argument": argument, "look_up": look_up}
    return attrs.field(default=default, validator=check_bounds, metadata=metadata)


def included(kind: type) -> Any:
    """A field holding another options class, whose keys users write beside this class's own."""
    return attrs.field(factory=kind, metadata={"included": kind})


def option_fields(kind: type) -> dict[str, Any]:
    """The attrs field behind each key, those of included classes too."""
    fields: dict[str, Any] = {}
    for field in attrs.fields(attrs.resolve_types(kind)):
        inner = field.metadata.get("included")
        fields |= option_fields(inner) if inner else {standard_key(field.name): field}
    return fields


def parse_options(given: Any, kind: type[T], folder: Path = Path()) -> T:
    """Check `given` against the type `kind`. Relative paths start at `folder`.

    Keys read from a YAML file bring their own folder and line number.
    """
    return _converter(folder).structure(given, kind)


def plain_settings(value: Any) -> Any:
    """The inverse of `parse_options`: data that JSON and YAML can hold."""
    if hasattr(value, "as_setting"):
        return value.as_setting()
    if attrs.has(type(value)):
        settings: dict[str, Any] = {}
        for field in attrs.fields(type(value)):
            setting = plain_settings(getattr(value, field.name))
            settings |= setting if "included" in field.metadata else {field.name: setting}
        return settings
    if isinstance(value, Mapping):
        return {str(key): plain_settings(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_settings(item) for item in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    return str(value.resolve()) if isinstance(value, Path) else value


def paths_in(value: Any) -> Iterator[Path]:
    """The files that options name."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Mapping):
        yield from paths_in(list(value.values()))
    elif attrs.has(type(value)):
        yield from paths_in(attrs.astuple(value, recurse=False))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from paths_in(item)


def standard_key(key: object) -> str:
    return re.sub(r"[- ]", "_", str(key).strip().lower())


def error_at(section: Mapping[str, Any], key: str, problem: object) -> OptionError:
    """An error about `key`, with its file and line if it came from YAML."""
    origin = getattr(section, "origins", {}).get(key)
    place = f"{origin[0]}, line {origin[1]}, " if origin else ""
    return OptionError(f"{place}'{key}': {problem}")


def _parse_choice(value: Any, kind: Any) -> Any:
    choices = {standard_key(choice): choice for choice in typing.get_args(kind)}
    if standard_key(value) not in choices:
        raise unknown_name("value", str(value), map(str, choices.values()))
    return choices[standard_key(value)]


def _parse_sequence(value: Any, kind: Any, folder: Path) -> Any:
    """A lone value stands for a list of one, and names may be joined by commas."""
    item_kind = typing.get_args(kind)[0]
    items = value if isinstance(value, list | tuple) else [value]
    if item_kind is str or hasattr(item_kind, "joins_by_commas"):
        items = [part for item in items for part in _split_names(item)]
    return typing.get_origin(kind)(parse_options(item, item_kind, folder) for item in items)


def _split_names(item: Any) -> list[Any]:
    return [name.strip() for name in item.split(",")] if isinstance(item, str) else [item]


def _parse_mapping(value: Any, kind: Any, folder: Path) -> dict[str, Any]:
    section = _as_section(value)
    return {key: _parse_key(section, key, typing.get_args(kind)[1], folder) for key in section}


def _parse_fields(value: Any, kind: Any, folder: Path) -> Any:
    if isinstance(value, kind):
        return value
    section = _as_section(value)
    fields = option_fields(kind)
    chosen = {}
    for key in section:
        field = fields.get(standard_key(key))
        if field is None:
            raise error_at(section, key, unknown_name("key", key, fields))
        chosen[field.alias] = _parse_key(section, key, field.type, folder, field)
    for name, field in fields.items():
        if field.default is attrs.NOTHING and field.alias not in chosen:
            raise ShicError(f"'{name}' is missing. {field.metadata.get('help', 'Add it.')}")
    return _build(kind, chosen)


def _build(kind: Any, chosen: Mapping[str, Any]) -> Any:
    arguments = {}
    for field in attrs.fields(kind):
        if "included" in field.metadata:
            arguments[field.alias] = _build(field.metadata["included"], chosen)
        elif field.alias in chosen:
            arguments[field.alias] = chosen[field.alias]
    return kind(**arguments)


def _parse_key(
    section: Mapping[str, Any], key: str, kind: Any, folder: Path, field: Any = None
) -> Any:
    origin = getattr(section, "origins", {}).get(key)
    try:
        look_up = field and field.metadata.get("look_up")
        given = look_up(section[key]) if look_up else section[key]
        value = parse_options(given, kind, origin[0].parent if origin else folder)
        if field is not None and field.validator:
            field.validator(None, field, value)
    except OptionError:
        raise
    except (ShicError, ValueError, OSError) as error:
        raise error_at(section, key, error) from error
    return value


def _as_section(value: Any) -> Mapping[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise ShicError(f"expected 'key: value' settings, not {value!r}.")
    return value or {}


def _is_optional(kind: Any) -> bool:
    is_union = typing.get_origin(kind) in (typing.Union, types.UnionType)
    return is_union and typing.get_args(kind)[1:] == (type(None),)


@cache
def _converter(folder: Path) -> cattrs.BaseConverter:
    def origin_is(*origins: Any) -> Callable[[Any], bool]:
        return lambda kind: typing.get_origin(kind) in origins

    def parse_optional(value: Any, kind: Any) -> Any:
        return None if value is None else parse_options(value, typing.get_args(kind)[0], folder)

    def parse_own_notation(value: Any, kind: Any) -> Any:
        return value if isinstance(value, kind) else kind.from_setting(value, folder)

    scalars: dict[Any, Callable[[Any], Any]] = {
        float: parse_float,
        int: parse_int,
        bool: parse_bool,
        str: parse_text,
        Path: lambda value: folder / Path(parse_text(value)).expanduser(),
    }
    rules: list[tuple[Any, Any]] = [
        (attrs.has, lambda value, kind: _parse_fields(value, kind, folder)),
        (lambda kind: hasattr(kind, "from_setting"), parse_own_notation),
        (origin_is(tuple, list), lambda value, kind: _parse_sequence(value, kind, folder)),
        (origin_is(dict), lambda value, kind: _parse_mapping(value, kind, folder)),
        (origin_is(Literal), _parse_choice),
        (_is_optional, parse_optional),
    ]
    converter = cattrs.BaseConverter(detailed_validation=False)
    for applies, parse in rules:
        converter.register_structure_hook_func(applies, parse)
    for scalar in scalars:
        converter.register_structure_hook(scalar, lambda value, kind: scalars[kind](value))
    return converter
