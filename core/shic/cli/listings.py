"""Commands that list what is installed."""

from collections.abc import Sequence

import click

from shic.plugins.hooks import HOOKS
from shic.plugins.registry import Registry


@click.command()
@click.option("--plugin", multiple=True, metavar="FILE", help="A local plugin to list too.")
def plugins(plugin: tuple[str, ...]) -> None:
    """List every component, with the plugin that provides it."""
    registry = Registry(plugin)
    for hook, kind in HOOKS.items():
        components = registry.all(kind)
        names = [component.name for component in components]
        rows = [
            (
                one.name,
                f"{one.provider.name} {one.provider.version}" if one.provider else "",
                ("NAME CLASH. " if names.count(one.name) > 1 else "") + one.description,
            )
            for one in components
        ]
        click.secho(hook.removeprefix("shic_").replace("_", " ").capitalize(), bold=True)
        _echo_columns(rows)
    if registry.broken:
        click.secho("Broken plugins", bold=True)
        _echo_columns(list(registry.broken.items()))


@click.command()
def experiments() -> None:
    """List the experiments that `shic run` knows by name."""
    from shic.experiments.shipped import shipped_experiments

    _echo_columns(list(shipped_experiments().items()))


def _echo_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        click.echo(f"  {'  '.join(cells)}".rstrip())
