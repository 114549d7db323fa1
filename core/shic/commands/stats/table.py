"""The options are checked, and the rows are gathered or written as they come."""

from __future__ import annotations

import csv
import io
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from shic.commands.common import split_options, warn_of_broken_plugins
from shic.commands.output_folder import refuse_to_replace_input
from shic.commands.scan_options import StatsOptions
from shic.commands.stats.genome import of_genome
from shic.commands.stats.rows import Rows
from shic.commands.stats.simulations import of_simulations
from shic.files.ms import is_ms_file
from shic.files.tables.fvec import FVEC_DIGITS
from shic.plugins.registry import Registry
from shic.utils.errors import ShicError
from shic.utils.outputs import cell_text, open_output, staged_file, table_rows, write_rows
from shic.utils.runtime import Runtime

if TYPE_CHECKING:
    import pandas as pd

_DIGITS = 15


def stats(source: object, output: str | Path | None = None, **options: Any) -> pd.DataFrame:
    """Compute statistics, and write them to `output` if given. Keywords are `shic stats`'s.

    `source` is a path, a tree sequence, a VCF Zarr dataset or `Genotypes`, or a list of them.
    """
    import pandas as pd

    blocks = list(_computed(source, output, options))
    if output is not None:
        _write(Path(output), blocks)
    tables = [block.plain() for block in blocks]
    return pd.DataFrame({name: np.concatenate([one[name] for one in tables]) for name in tables[0]})


def write_stats(source: object, output: str | Path, **options: Any) -> None:
    """As `stats`, but it keeps no table, so that memory does not grow with the rows."""
    with closing(_computed(source, output, options)) as blocks:
        _write(Path(output), blocks)


def _is_fvec(output: Path) -> bool:
    return output.suffix.lower() == ".fvec"


def _check_output(output: Path, options: StatsOptions, plugins: tuple[Path, ...]) -> None:
    if _is_fvec(output) and (options.raw or options.per_snp):
        raise ShicError("A .fvec file holds normalised features. Write raw values to a .tsv file.")
    refuse_to_replace_input(output, (options, plugins))
    if output.is_dir():
        raise ShicError(f"{output} is a folder. Name the table to write, such as stats.tsv.")


def _write(output: Path, blocks: Iterable[Rows]) -> None:
    rest = iter(blocks)
    first = next(rest)
    write = _write_snps if "pos" in first.places else _write_windows
    write(output, chain([first], rest))


def _write_snps(output: Path, blocks: Iterable[Rows]) -> None:
    """Cell by cell, writing would take as long as scoring. A block is of one contig."""
    with staged_file(output) as path, open_output(path, "w", encoding="utf-8") as stream:
        for number, block in enumerate(blocks):
            table = block.plain()
            if not number:
                stream.write(_text_cells(table) + "\n")
            names, *columns = table.values()
            contig, layout = _text_cells(names[:1]), "\t%d" + "\t%.7g" * (len(columns) - 1) + "\n"
            rows = zip(*(column.tolist() for column in columns), strict=True)
            stream.writelines([contig + (layout % row).replace("nan", "NA") for row in rows])


def _text_cells(values: Iterable[Any]) -> str:
    text = io.StringIO()
    cells = (cell_text(value, escapes=True) for value in values)
    csv.writer(text, delimiter="\t", lineterminator="").writerow(cells)
    return text.getvalue()


def _write_windows(output: Path, blocks: Iterable[Rows]) -> None:
    layout, digits = (Rows.as_fvec, FVEC_DIGITS) if _is_fvec(output) else (Rows.plain, _DIGITS)
    tables = map(layout, blocks)
    first = table_rows(next(tables))
    without_headers = (row for table in tables for row in islice(table_rows(table), 1, None))
    with staged_file(output) as path:
        write_rows(path, chain(first, without_headers), digits)


def _computed(
    source: object, output: str | Path | None, keywords: dict[str, Any]
) -> Generator[Rows]:
    options, common = split_options({"source": source, **keywords}, StatsOptions)
    if output is not None:
        _check_output(Path(output), options, common.plugin)
    registry = Registry(common.plugin)
    path = options.source.path
    with Runtime(common) as runtime:
        warn_of_broken_plugins(registry, runtime)
        if path and path.is_file() and is_ms_file(path):
            if "window" in keywords:
                options = attrs.evolve(options, length=options.length or options.window)
            yield from of_simulations(path, options, registry, runtime)
        else:
            yield from of_genome(options, registry, runtime)
