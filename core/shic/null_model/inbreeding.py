"""F_IS, of the sample and of each individual."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.null_model.dosages import BLOCKS, Dosages
from shic.utils.runtime import Runtime

_LEAST_INBREEDING, _MOST_INBREEDING = 0.02, 0.999
_HETEROZYGOTE_EXCESS = -0.15


@attrs.frozen(eq=False)
class Inbreeding:
    estimate: float = 0.0
    """F_IS, which may be negative."""
    simulated: float = 0.0
    """The estimate if it is clearly above 0."""
    individuals: NDArray[np.float64] | None = None


def estimate_inbreeding(dosages: Dosages) -> Inbreeding:
    """One minus the differences within individuals, as a share of those between them."""
    ploidies = dosages.samples.ploidies.astype(np.float32)
    paired = ploidies > 1
    if not paired.any() or len(dosages.shares) < BLOCKS:
        return Inbreeding()
    differing = 2 * dosages.shares * (1 - dosages.shares) * ploidies**2
    copies, total = dosages.shares @ ploidies, dosages.called @ ploidies
    pairs_between = np.maximum(total**2 - dosages.called @ ploidies**2, 1)
    between = (2 * copies * (total - copies) - differing.sum(axis=1)) / pairs_between
    blocks = np.arange(BLOCKS) * len(between) // BLOCKS
    observed = np.add.reduceat(differing[:, paired], blocks) / (ploidies**2 - ploidies)[paired]
    expected = np.add.reduceat(dosages.called[:, paired] * between[:, None], blocks)
    ratio, error = _ratio(observed.sum(axis=1), expected.sum(axis=1))
    estimate = float(1 - ratio)
    if estimate < max(_LEAST_INBREEDING, 2.5 * float(error)):
        return Inbreeding(estimate)
    own, own_errors = _ratio(observed, expected)
    spread = max(float(np.mean((own - ratio) ** 2 - own_errors**2)), 0)
    individuals = np.zeros(len(ploidies))
    individuals[paired] = 1 - ratio - (own - ratio) * spread / (spread + own_errors**2 + 1e-12)
    return Inbreeding(estimate, min(estimate, _MOST_INBREEDING), np.clip(individuals, 0, 1))


def _ratio(
    above: NDArray[np.floating], below: NDArray[np.floating]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The ratio of sums over blocks, and its standard error."""
    total = np.maximum(below.sum(axis=0, dtype=np.float64), 1e-9)
    ratio = above.sum(axis=0) / total
    return ratio, np.sqrt(np.sum((above - ratio * below) ** 2, axis=0)) / total


def warn_of_heterozygotes(inbreeding: Inbreeding, runtime: Runtime) -> None:
    if inbreeding.estimate < _HETEROZYGOTE_EXCESS:
        runtime.warn(
            "heterozygote_excess",
            f"There are far more heterozygotes than random mating gives (F_IS is "
            f"{inbreeding.estimate:.2f}). Clonal lineages, hybrids and collapsed repeats do this, "
            "and the simulations do not. Treat the p-values with caution.",
        )
