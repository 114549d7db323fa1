"""The small tables that `timing` reads: neutral coancestry, and populations with their roles."""

from __future__ import annotations

import typing
from pathlib import Path

import numpy as np

from shic import ShicError, Table, unknown_name
from shic.files import Column, TextTable, read_table
from shic_introgression.arrays import Floats
from shic_introgression.formulas import SiteFilter

POPULATION = Column("population", aliases=("pop", "group", "group id", "deme", "population id"))
_ROLES = ("source", "outgroup", "admixed")


def rows_for(table: TextTable, populations: tuple[str, ...]) -> list[int]:
    names = table["population"]
    for name in populations:
        if names.count(name) != 1:
            raise ShicError(
                f"{table.path} has {names.count(name)} rows for the population '{name}'. Give one."
            )
    return [names.index(name) for name in populations]


def read_roles(path: Path) -> dict[str, str]:
    """What a table of samples says in its `role` column, if it has one."""
    table = read_table(path, (POPULATION, Column("role", required=False)))
    if not table.header or "role" not in table:
        return {}
    roles = {
        name: role.lower() for name, role in zip(table["population"], table["role"], strict=True)
    }
    for role in set(roles.values()) - {*_ROLES, ""}:
        raise ShicError(f"{path}: {unknown_name('role', role, _ROLES)}")
    return {name: role for name, role in roles.items() if role}


def read_coancestry(path: Path, populations: tuple[str, ...]) -> tuple[Floats, SiteFilter | None]:
    """The matrix, and the filter that its sites passed if the file says."""
    columns = [Column(name, float, required=False) for name in populations]
    table = read_table(path, (POPULATION, *columns, Column("site filter", required=False)))
    for name in populations:
        if not table.header or name not in table:
            raise ShicError(f"{path} has no column headed '{name}'. Give one for each population.")
    rows = rows_for(table, populations)
    matrix = np.array([table[name][rows] for name in populations])
    if not np.allclose(matrix, matrix.T, atol=1e-4) or np.abs(matrix).max() > 1:
        raise ShicError(
            f"{path} is not a coancestry matrix, which is complete, symmetric and nowhere above 1. "
            "Mend it, or give neutral regions instead."
        )
    stated = table.get("site filter", "")[0].lower()
    if stated and stated not in typing.get_args(SiteFilter):
        raise table.error(0, str(unknown_name("filter", stated, typing.get_args(SiteFilter))))
    return (matrix + matrix.T) / 2, stated or None


def coancestry_table(matrix: Floats, populations: tuple[str, ...], site_filter: str) -> Table:
    """What `read_coancestry` reads."""
    return {
        "population": populations,
        **dict(zip(populations, matrix, strict=True)),
        "site_filter": [site_filter] * len(populations),
    }
