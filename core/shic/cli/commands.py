"""Makes a command from an options class. Values stay text: the options class checks them."""

import re
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

import attrs
import click

from shic.commands.common import CommonOptions
from shic.utils.errors import ShicError
from shic.utils.options import option_fields

_METAVARS = {"int": "N", "float": "NUMBER", "Path": "FILE"}


def make_command(
    name: str,
    description: str,
    options: type | None,
    run: Callable[..., Any],
    output: click.Option,
) -> click.Command:
    """`run` gets the options that the user gave, as keywords, and returns what to print."""
    own = option_fields(options) if options else {}
    fields = own | option_fields(CommonOptions)

    def callback(**given: Any) -> None:
        chosen = {key: value for key, value in given.items() if value not in (None, ())}
        with naming_flags(fields):
            if message := run(**chosen):
                click.echo(message)

    parameters = [output, *(make_parameter(key, field) for key, field in fields.items())]
    return click.Command(name, callback=callback, params=parameters, help=description)


@contextmanager
def naming_flags(fields: Mapping[str, Any]) -> Iterator[None]:
    """Messages name options as YAML and Python do. A key with a file and line is left alone."""
    try:
        yield
    except ShicError as error:
        message = str(error)
        for key in (key for key, field in fields.items() if not field.metadata.get("argument")):
            spellings = rf"^'{key}'(?=:| is )|(?<=the )'{key}' option"
            if "_" in key:  # No ordinary word.
                spellings += rf"|(?<!\d, )'{key}'|(?<!\S){key}(?=[.,]?(\s|$))"
            message = re.sub(spellings, _flag(key), message)
        raise ShicError(message.replace("the --", "--")) from error


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def output_option(metavar: str, description: str, **settings: Any) -> click.Option:
    required = "default" not in settings
    names = ["-o", "--output"]
    return click.Option(names, metavar=metavar, help=description, required=required, **settings)


def make_parameter(key: str, field: Any) -> click.Parameter:
    required = field.default is attrs.NOTHING
    kinds = list(_nested_types(field.type))
    repeats = any(typing.get_origin(kind) in (tuple, list) for kind in kinds)
    repeats |= any(hasattr(kind, "takes_several") for kind in kinds)
    if field.metadata.get("argument"):
        return click.Argument([key], required=required, nargs=-1 if repeats else 1)
    flag, text = _flag(key), field.metadata.get("help", "")
    if bool in kinds:
        flags = flag if field.default is False else f"{flag}/--no-{flag[2:]}"
        return click.Option([flags], is_flag=True, default=None, help=text)
    if isinstance(field.default, str | int | float):
        text += f" [default: {field.default}]"
    return click.Option(
        [flag], metavar=_metavar(kinds), help=text, required=required, multiple=repeats
    )


def _nested_types(kind: Any) -> Iterator[Any]:
    yield kind
    if typing.get_origin(kind) is not Literal:
        for argument in typing.get_args(kind):
            yield from _nested_types(argument)


def _metavar(kinds: list[Any]) -> str:
    for kind in kinds:
        if typing.get_origin(kind) is Literal:
            return "|".join(map(str, typing.get_args(kind)))
        if getattr(kind, "__name__", "") in _METAVARS:
            return _METAVARS[kind.__name__]
    return "VALUE"
