"""`shic ms`. Its flags are discoal's, which Click cannot parse, so they pass through as words."""

import os
import sys
from typing import Any

import click

import shic
from shic.cli.commands import make_parameter, naming_flags
from shic.commands.discoal_flags import flags_help
from shic.commands.ms import MsOptions
from shic.utils.options import option_fields


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, ["--help"] if args == ["-h"] else args)


def _run(arguments: tuple[str, ...], **given: Any) -> None:
    options = {key: value for key, value in given.items() if value not in (None, ())}
    try:
        with naming_flags(option_fields(MsOptions)):
            shic.ms(arguments, **options)
    except KeyboardInterrupt:
        # Other commands say how to go on, but this one keeps no batches.
        click.echo("\nStopped. The output is incomplete.", err=True)
        # What is left in the buffer would wait for ever on a pipe that nobody reads.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(130)


command = _Command(
    "ms",
    callback=_run,
    params=[
        click.Argument(["arguments"], nargs=-1, metavar="SAMPLES REPLICATES SITES [FLAGS]"),
        *(make_parameter(key, field) for key, field in option_fields(MsOptions).items()),
    ],
    help="Simulate with discoal's flags and units, and write ms format.",
    epilog=f"\b\n{flags_help()}",
    no_args_is_help=True,
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
