"""Genotype probabilities from a VCF's GP, GL or PL."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from shic.files.vcf import Variant, VcfFile

_FIELDS = "GP", "GL", "PL"
_ROUNDING = 0.05


def genotype_probabilities(vcf: VcfFile, variants: list[Variant]) -> NDArray[np.float32] | None:
    """Records by samples by copies of ALT. Likelihoods are scaled to sum to 1.

    NaN where a call has none, where all three are equal, or where there are several ALT alleles.
    """
    fields = [field for field in _FIELDS if field in vcf.numeric_fields]
    if not fields:
        return None
    weights = np.full((len(variants), len(vcf.samples), 3), np.nan)
    for row, variant in enumerate(variants):
        for field in fields:
            values = variant.format(field)
            if values is not None and values.shape[1] == 3:
                unknown = np.isnan(weights[row]).any(axis=1)
                weights[row, unknown] = _weights(field, values.astype(np.float64))[unknown]
    weights[(weights == weights[:, :, :1]).all(axis=2)] = np.nan
    return (weights / weights.sum(axis=2, keepdims=True)).astype(np.float32)


def _weights(field: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
    if field == "GL":
        return 10 ** (values - values.max(axis=1, keepdims=True))
    values[values < 0] = np.nan
    from_phred = 10 ** ((values.min(axis=1, keepdims=True) - values) / 10)
    # Before VCF 4.3, GP could be Phred-scaled too.
    is_linear = (field == "GP") & (np.abs(values.sum(axis=1, keepdims=True) - 1) < _ROUNDING)
    return np.where(is_linear, values, from_phred)
