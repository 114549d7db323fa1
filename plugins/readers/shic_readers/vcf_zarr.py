"""VCF Zarr, as a folder, a zip file, a Zarr group or the xarray dataset of sgkit."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shic import Sample, ShicError
from shic.files import TableSource, Variants

Rows = NDArray[np.int64]

_NEEDED = ("call_genotype", "sample_id", "variant_allele", "variant_contig", "variant_position")
_MOST_CALLS_AT_ONCE = 20_000_000


class ZarrSource(TableSource):
    def __init__(self, data: Any) -> None:
        self._store = store = _open(data) if isinstance(data, Path) else data
        self._arrays = {name: store[name] for name in map(str, store.keys())}
        self._arrays |= {name: store[name] for name in getattr(store, "coords", ())}
        if absent := [name for name in _NEEDED if name not in self._arrays]:
            raise ShicError(
                f"The Zarr dataset lacks {', '.join(absent)}. Give VCF Zarr with genotypes, as "
                "vcf2zarr and sgkit write it."
            )
        has_names = "contig_id" in self._arrays
        contigs = self._texts("contig_id") if has_names else list(store.attrs["contigs"])
        chroms = np.array(contigs, object)[self._get("variant_contig")]
        super().__init__(chroms, self._get("variant_position").astype(np.int64) - 1)
        if "contig_length" in self._arrays:
            lengths = zip(contigs, self._get("contig_length").tolist(), strict=True)
            self.lengths = {name: length for name, length in lengths if length > 0}
        self.fields, self.info_fields = self._named("call_"), self._named("variant_")
        self.labels = {
            key: self._texts(f"sample_{key}")
            for key in sorted(self._named("sample_") - {"id"})
            if self._arrays[f"sample_{key}"].ndim == 1
        }
        names = self._texts("sample_id")
        groups = self.labels.get("population") or self.labels.get("cohort") or [""] * len(names)
        self.samples = [
            Sample(name, 0, population=group) for name, group in zip(names, groups, strict=True)
        ]

    def rows_at_once(self, samples: int) -> int:
        """A whole chunk, which would otherwise be decompressed for each of its parts."""
        chunks = getattr(self._arrays["call_genotype"], "chunks", None)
        chunk = int(np.ravel(chunks[0])[0]) if chunks else 0
        return max(super().rows_at_once(samples), min(chunk, _MOST_CALLS_AT_ONCE // samples))

    def read(self, chrom: str, rows: Rows, samples: Rows) -> Variants:
        def optional(name: str, *columns: Rows) -> Any:
            return self._get(name, rows, *columns) if name in self._arrays else None

        positions, lengths = self.site_positions[rows], optional("variant_length")
        phased, ancestral = optional("call_genotype_phased", samples), optional("variant_AA")
        ends = optional("variant_END") if lengths is None else positions + lengths
        ids = optional("variant_id")
        return Variants(
            chrom=chrom,
            positions=positions,
            alleles=[
                (first, *(one for one in others if one not in ("", ".")))
                for first, *others in _as_text(self._get("variant_allele", rows)).tolist()
            ],
            genotypes=self._get("call_genotype", rows, samples),
            phased=False if phased is None else phased,
            filters=self._filters(optional("variant_filter")),
            ancestral=None if ancestral is None else _first(_as_text(ancestral)).tolist(),
            ids=None if ids is None else _as_text(ids).tolist(),
            ends=None if ends is None else ends.tolist(),
            fields=partial(self._field, rows, samples),
        )

    def _filters(self, flags: NDArray[np.bool_] | None) -> list[str] | None:
        if flags is None or "filter_id" not in self._arrays:
            return None
        names = np.array(self._texts("filter_id"), object)
        kinds, which = np.unique(flags, axis=0, return_inverse=True)
        return np.array([";".join(names[kind]) for kind in kinds], object)[which.ravel()].tolist()

    def _field(self, block: Rows, samples: Rows, key: str, rows: Rows) -> NDArray[Any]:
        values = self._get(f"call_{key}", block[rows], samples)
        if values.dtype.kind in "if":
            return values if values.ndim == 3 else values[:, :, None]
        return _as_text(values if values.ndim == 2 else values[:, :, 0])

    def _named(self, prefix: str) -> frozenset[str]:
        return frozenset(name[len(prefix) :] for name in self._arrays if name.startswith(prefix))

    def _texts(self, name: str) -> list[str]:
        return list(map(str, _as_text(self._get(name)).tolist()))

    def _get(self, name: str, *places: Rows) -> NDArray[Any]:
        array, index = self._arrays[name], tuple(map(_as_slice, places)) or (slice(None),)
        return np.asarray(getattr(array, "oindex", array)[index])


def _open(path: Path) -> Any:
    import zarr

    store = path.absolute() if path.is_dir() else zarr.storage.ZipStore(path, mode="r")
    return zarr.open_group(store, mode="r")


def _as_slice(places: Rows) -> slice | Rows:
    """A slice is much quicker to read."""
    return slice(int(places[0]), int(places[-1]) + 1) if (np.diff(places) == 1).all() else places


def _as_text(cells: NDArray[Any]) -> NDArray[Any]:
    return np.strings.decode(cells) if cells.dtype.kind == "S" else cells


def _first(cells: NDArray[Any]) -> NDArray[Any]:
    return cells.reshape(len(cells), -1)[:, 0]
