"""A scan's tables and browser tracks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from matplotlib.colors import to_rgb

from shic.files import Contig, Genes
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import RegionClass
from shic.scanning.candidates import Candidate
from shic.scanning.flags import Flagger
from shic.scanning.variants import gene_shares, variant_cells
from shic.scanning.windows import CALLED, OTHER_PLOIDY, Calls
from shic.training.calibration import Floats, q_values
from shic.training.model import Model
from shic.utils.outputs import Table, cell_text, write_rows


def windows_table(groups: Sequence[Calls], contigs: Sequence[Contig]) -> dict[str, Any]:
    """Every subwindow of `contigs`, in their order, whether or not a model took it."""
    modelled = {tiled.contig.name for calls in groups for tiled in calls.tiling.contigs}
    compared = differentiation_columns(groups[0].model)
    parts = [
        _called_rows(calls) | {column: _values(calls, name) for column, name in compared.items()}
        for calls in groups
    ]
    length = groups[0].model.features.subwindow_length
    parts += [_uncalled_rows(one, length, parts[0]) for one in contigs if one.name not in modelled]
    table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    table["q_value"] = q_values(table["p_value"])
    place = {contig.name: index for index, contig in enumerate(contigs)}
    order = np.argsort([place[chrom] for chrom in table["chrom"]], kind="stable")
    return {name: column[order] for name, column in table.items()}


def differentiation_columns(model: Model) -> dict[str, str]:
    """The model's plain statistics that read a reference, by their column in the windows."""
    features = model.features
    return {
        "fst" if one.name == DEFAULTS["fst"] else one.name: one.name
        for one in features.statistics
        if one.references and one.name in features.plain_statistics
    }


def _values(calls: Calls, statistic: str) -> Floats:
    """NaN if this model, of other ploidies than the first, does without the statistic."""
    measured = dict(zip(calls.model.features.plain_statistics, calls.statistics.T, strict=True))
    return measured.get(statistic, np.full(len(calls.tiling), np.nan))


def _called_rows(calls: Calls) -> dict[str, Any]:
    names = [one.name for one in calls.model.method.classes]
    return {
        "chrom": calls.tiling.chroms,
        "start": calls.tiling.starts,
        "end": calls.tiling.ends,
        "class": np.array([*names, None], object)[calls.labels],
        **{f"p_{name}": calls.probabilities[:, label] for label, name in enumerate(names)},
        "reason": calls.reasons,
        "p_value": calls.p_values,
        "q_value": calls.p_values,
        "accessible": calls.tiling.accessible,
    }


def _uncalled_rows(contig: Contig, length: int, example: Table) -> dict[str, Any]:
    starts = np.arange(contig.start // length * length, contig.end, length)
    edges = np.append(starts, contig.end)
    return {name: np.full(len(starts), np.nan) for name in example} | {
        "chrom": np.full(len(starts), contig.name, object),
        "start": starts,
        "end": edges[1:],
        "class": np.full(len(starts), None),
        "reason": np.full(len(starts), OTHER_PLOIDY, object),
        "accessible": contig.accessible_counts(edges),
    }


def window_counts(
    windows: Table, classes: Sequence[RegionClass], declared_bases: int
) -> dict[str, Any]:
    called = windows["reason"] == CALLED
    by_class = Counter(windows["class"][called])
    lengths = windows["end"] - windows["start"]
    bases, scanned = int(lengths.sum()), int(lengths[called].sum())
    accessible = int(windows["accessible"].sum())
    return {
        "subwindows": len(called),
        "called": int(called.sum()),
        "classes": {one.name: by_class[one.name] for one in classes},
        "not_called": dict(Counter(windows["reason"][~called])),
        "bases": bases,
        "declared_bases": declared_bases,
        "share_of_declared_not_scanned": 1 - scanned / max(declared_bases, scanned),
        "accessible_bases": accessible,
        "share_masked": 1 - accessible / bases,
        "share_called": float(called.mean()),
        "share_of_accessible_called": int(windows["accessible"][called].sum()) / accessible,
    }


def candidates_table(
    candidates: Sequence[Candidate], genes: Genes | None, has_references: bool
) -> dict[str, list[Any]]:
    table: dict[str, list[Any]] = {
        "rank": list(range(1, len(candidates) + 1)),
        "chrom": [one.chrom for one in candidates],
        "start": [one.start for one in candidates],
        "end": [one.end for one in candidates],
        "class": [one.class_name for one in candidates],
        "probability": [one.probability for one in candidates],
        "p_value": [one.p_value for one in candidates],
        "q_value": [one.q_value for one in candidates],
    }
    if has_references:
        table["scope"] = [one.scope for one in candidates]
    flaggers, flags = {one.calls: Flagger(one.calls) for one in candidates}, []
    for row, candidate in enumerate(candidates):
        estimates = candidate.estimates()
        flags.append(flaggers[candidate.calls].flags(candidate, estimates))
        cells: dict[str, Any] = {}
        for name, (low, estimate, high) in candidate.in_supported_units(estimates).items():
            cells |= {name: estimate, f"{name}_low": low, f"{name}_high": high}
        for column, value in (cells | variant_cells(candidate.favoured)).items():
            table.setdefault(column, [None] * len(candidates))[row] = value
    if genes is not None:
        shares = [gene_shares(one, genes) for one in candidates]
        table["genes"] = [",".join(one) or "." for one in shares]
        table["gene_probabilities"] = [
            ",".join(cell_text(round(share, 3)) for share in one.values()) or "." for one in shares
        ]
    return table | {"flags": flags}


def write_tracks(
    folder: Path, windows: Table, classes: Sequence[RegionClass], candidates: Sequence[Candidate]
) -> None:
    called = windows["reason"] == CALLED
    shown = {name: column[called].tolist() for name, column in windows.items()}
    places = list(zip(shown["chrom"], shown["start"], shown["end"], strict=True))
    colours = {
        one.name: ",".join(str(round(255 * part)) for part in to_rgb(one.colour)) for one in classes
    }
    calls = (
        (chrom, start, end, name, 0, ".", start, end, colours[name])
        for (chrom, start, end), name in zip(places, shown["class"], strict=True)
    )
    write_rows(folder / "calls.bed", [["track name=shic_calls visibility=2 itemRgb=On"], *calls])
    for one in classes:
        name = quote(one.name, safe="")
        track = f"track type=bedGraph name={name} color={colours[one.name]} viewLimits=0:1"
        values = zip(places, shown[f"p_{one.name}"], strict=True)
        write_rows(folder / f"{name}.bedGraph", [[track], *((*at, p) for at, p in values)])
    ranked = (
        (one.chrom, one.start, one.end, f"{rank}_{one.class_name}", round(1000 * one.probability))
        for rank, one in enumerate(candidates, start=1)
    )
    write_rows(folder / "candidates.bed", ranked)
