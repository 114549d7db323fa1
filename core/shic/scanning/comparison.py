"""The candidates of several populations, merged into loci, and what each population has there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from shic.files import Genes
from shic.utils.outputs import Table


class Place(NamedTuple):
    chrom: str
    start: int
    end: int


class Verdict(NamedTuple):
    """One population's, at one locus."""

    p_value: float = np.nan
    q_value: float = np.nan
    class_name: str | None = None
    scope: str | None = None
    is_candidate: bool = False


@attrs.frozen(eq=False, slots=False)
class PopulationTables:
    windows: Table
    candidates: Table
    """Best first."""
    peak_p_values: Sequence[float]
    peak_q_values: Sequence[float]
    """These two are of every peak, best first."""

    @cached_property
    def places(self) -> list[Place]:
        return list(map(Place, *(self.candidates[key] for key in Place._fields)))

    def verdict(self, locus: Place) -> Verdict:
        """That of the best candidate there, or else of the best subwindow."""
        for row, place in enumerate(self.places):
            if place.chrom == locus.chrom and locus.start <= place.start < locus.end:
                best = {name: column[row] for name, column in self.candidates.items()}
                return Verdict(
                    best["p_value"], best["q_value"], best["class"], best.get("scope"), True
                )
        windows = self.windows
        rows = np.flatnonzero((windows["start"] < locus.end) & (windows["end"] > locus.start))
        rows = rows[(windows["chrom"][rows] == locus.chrom) & ~np.isnan(windows["p_value"][rows])]
        if not len(rows):
            return Verdict()
        row = rows[windows["p_value"][rows].argmin()]
        p_value = float(windows["p_value"][row])
        # The windows' own q-values are laxer than the candidates', and would not compare.
        rank = int(np.searchsorted(self.peak_p_values, p_value))
        q_value = self.peak_q_values[rank] if rank < len(self.peak_q_values) else 1.0
        return Verdict(p_value, q_value, windows["class"][row])


def comparison_table(
    populations: Mapping[str, PopulationTables], genes: Genes | None
) -> dict[str, list[Any]]:
    """A row for each locus, ranked by its best candidate's p-value."""
    verdicts = {
        locus: {name: one.verdict(locus) for name, one in populations.items()}
        for locus in _merged([place for one in populations.values() for place in one.places])
    }
    loci = sorted(
        verdicts, key=lambda at: min(v.p_value for v in verdicts[at].values() if v.is_candidate)
    )
    table: dict[str, list[Any]] = {"rank": list(range(1, len(loci) + 1))}
    table |= {key: [getattr(locus, key) for locus in loci] for key in Place._fields}
    # Commas pool populations, so they cannot also part them.
    table["candidate_in"] = [
        ";".join(name for name, one in verdicts[locus].items() if one.is_candidate)
        for locus in loci
    ]
    for name, tables in populations.items():
        own = [verdicts[locus][name] for locus in loci]
        table[f"p_value_{name}"] = [one.p_value for one in own]
        table[f"q_value_{name}"] = [one.q_value for one in own]
        table[f"class_{name}"] = [one.class_name for one in own]
        if "scope" in tables.candidates:
            table[f"scope_{name}"] = [one.scope for one in own]
    if genes is not None:
        table["genes"] = [",".join(genes.overlapping(*locus)) or "." for locus in loci]
    return table


def _merged(places: Sequence[Place]) -> list[Place]:
    """Those that only touch are merged too: one sweep may peak in neighbouring subwindows."""
    loci: list[Place] = []
    for place in sorted(places):
        if loci and loci[-1].chrom == place.chrom and place.start <= loci[-1].end:
            loci[-1] = loci[-1]._replace(end=max(loci[-1].end, place.end))
        else:
            loci.append(place)
    return loci
