"""Genotype probabilities from GP, GL or PL."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shic.files.source import Rows, Variants

PROBABILITY_FIELDS = "GP", "GL", "PL"
_ROUNDING = 0.05


def genotype_probabilities(
    variants: Variants, rows: Rows, fields: Sequence[str]
) -> NDArray[np.float32]:
    """Rows by samples by copies of ALT. Likelihoods are scaled to sum to 1.

    The records must have one ALT. NaN where a call has no values, or three equal ones.
    """
    weights = np.full((len(rows), variants.genotypes.shape[1], 3), np.nan)
    for field in fields:
        values = variants.fields and variants.fields(field, rows)
        if values is not None and values.shape[2] >= 3:
            unknown = np.isnan(weights).any(axis=2)
            weights[unknown] = _weights(field, values[unknown, :3].astype(np.float64))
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
