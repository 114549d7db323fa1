"""The `shic` command: a thin layer over the public functions."""

import errno
import signal
import sys
from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import click

import shic
from shic.cli import listings, ms
from shic.cli.commands import make_command, output_option
from shic.commands.run_options import ExperimentOptions
from shic.commands.scan_options import ScanOptions, StatsOptions
from shic.plugins.kinds import InferenceModel
from shic.plugins.registry import Registry
from shic.utils.errors import ShicError
from shic.utils.memory import reclaim_seldom

_FOLDER = output_option("DIR", "The folder for the results.")


def _reported(function: str) -> Callable[..., str]:
    return lambda output, **given: _closing(getattr(shic, function)(output=output, **given), output)


def _infer(name: str, /, output: str, **given: Any) -> str:
    return _closing(shic.infer(name, output, **given), output)


def _stats(**given: Any) -> None:
    from shic.commands.stats.table import write_stats

    write_stats(**given)


def _closing(results: "shic.Results", output: str) -> str:
    return f"{results.headline}\nReport: {output.rstrip('/')}/report.html"


class _Commands(click.Group):
    """Adds a command for each inference model, and turns errors into one message."""

    plugin_files: tuple[str, ...] = ()

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.plugin_files)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A local plugin may provide the very command that names it.
        words = [word for arg in args for word in arg.split("=", 1 if arg[:2] == "--" else 0)]
        self.plugin_files = tuple(file for flag, file in pairwise(words) if flag == "--plugin")
        self.__dict__.pop("registry", None)
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        models = [model.name for model in self.registry.all(InferenceModel)]
        return [*self.commands, *(name for name in models if models.count(name) == 1)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        known = any(model.name == cmd_name for model in self.registry.all(InferenceModel))
        if not known and not self.registry.broken:
            return None
        model = self.registry.find(InferenceModel, cmd_name)
        run = partial(_infer, cmd_name)
        return make_command(cmd_name, model.description, model.options, run, _FOLDER)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ShicError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            message = "Out of memory. Use fewer jobs, fewer replicates or a smaller window."
            raise click.ClickException(message) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(_file_message(error)) from error
        except KeyboardInterrupt:
            click.echo("\nStopped. The same command goes on from the finished batches.", err=True)
            sys.exit(130)


def _file_message(error: OSError) -> str:
    remedy = "Check the path and its permissions."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = "Free some space, then run the same command to go on."
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}. {remedy}"


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="shic")
def main() -> None:
    """Find natural selection in genomes."""
    reclaim_seldom()
    # `kill`, or a cluster's time limit, then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


for command in (
    make_command(
        "scan",
        "Find selective sweeps in genotypes: VCF, PLINK and more.",
        ScanOptions,
        _reported("scan"),
        _FOLDER,
    ),
    make_command(
        "demo",
        "Scan a simulated genome with a planted sweep.",
        None,
        _reported("demo"),
        output_option("DIR", "The folder for the results.", default="shic-demo"),
    ),
    make_command(
        "run",
        "Run an experiment, from a YAML file or by name.",
        ExperimentOptions,
        _reported("run"),
        _FOLDER,
    ),
    make_command(
        "stats",
        "Compute statistics from ms output or genotypes.",
        StatsOptions,
        _stats,
        output_option("TSV", "The table to write. A name ending in .fvec gets diploSHIC's layout."),
    ),
    ms.command,
    listings.plugins,
    listings.experiments,
):
    main.add_command(command)
