"""Readers for PLINK, tree sequences, VCF Zarr and EIGENSTRAT. Each is imported when it is used."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from shic import Reader, ShicError, hookimpl
from shic_readers.file_sets import EIGENSTRAT, PLINK_1, PLINK_2

_EXTRAS = {"tskit": "trees", "tszip": "trees", "zarr": "zarr"}


def _open(module: str, function: str, data: object) -> Any:
    try:
        return getattr(import_module(f"shic_readers.{module}"), function)(data)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        raise ShicError(
            f"This format needs {error.name}. Install it: pip install 'shic[{_EXTRAS[error.name]}]'"
        ) from error


def _is_instance(data: object, module: str, name: str) -> bool:
    """Nobody holds an object of a library that has not been imported."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def _is_tree_sequence(data: object) -> bool:
    if isinstance(data, Path):
        return data.suffix.lower() in (".trees", ".ts", ".tsz") and data.is_file()
    return _is_instance(data, "tskit", "TreeSequence")


def _is_zarr(data: object) -> bool:
    if isinstance(data, Path):
        zipped = data.suffixes[-2:] in ([".vcz", ".zip"], [".zarr", ".zip"])
        return (zipped and data.is_file()) or (data / "variant_position").is_dir()
    return _is_instance(data, "zarr", "Group") or _is_instance(data, "xarray", "Dataset")


@hookimpl
def shic_readers() -> Iterator[Reader]:
    for name, description, accepts, module, function in (
        ("plink1", "PLINK 1 (.bed, .bim, .fam)", PLINK_1.accepts, "plink", "BedSource"),
        ("plink2", "PLINK 2 (.pgen, .pvar, .psam)", PLINK_2.accepts, "plink", "PgenSource"),
        ("trees", "Tree sequences (.trees, .tsz)", _is_tree_sequence, "trees", "TreeSource"),
        ("zarr", "VCF Zarr", _is_zarr, "vcf_zarr", "ZarrSource"),
        (
            "eigenstrat",
            "EIGENSTRAT (.geno, .snp, .ind)",
            EIGENSTRAT.accepts,
            "eigenstrat",
            "GenoSource",
        ),
    ):
        yield Reader(
            name=name,
            description=description,
            accepts=accepts,
            open=partial(_open, module, function),
        )
