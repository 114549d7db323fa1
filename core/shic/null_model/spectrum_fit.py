"""Size histories, a frequency filter and a rate of wrong ancestral alleles, from the spectrum."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from shic.data.genotypes import Genotypes
from shic.null_model.history import BranchLengths, History
from shic.null_model.sampler import accessible_bases
from shic.null_model.spectrum import Bins, Response
from shic.scenarios.imperfections import Imperfections

_EPOCHS = 14
_OLDEST_CHANGE = 2.5
_SIZE_BOUNDS = np.log([0.02, 200])
_STEP_SCALE, _STEP_COST = 0.3, 1.0
"""A step in log size costs little more once it is past this scale, so few steps are favoured.

A spectrum hardly tells a sudden change from a gradual one. A sudden bottleneck mimics sweeps the
better, so it is the safer one to assume.
"""
_ANCIENT, _ANCIENT_SCALE = 0.5, 1.4
"""A huge ancient size behind a long bottleneck can mimic a milder history, and is doubted."""
_LEAST_ERROR = 0.005
_MISPOLARISED_SCALE, _LEAST_MISPOLARISED = 0.03, 0.002
_HIGHEST_FILTER = 0.25


@attrs.frozen(kw_only=True, eq=False)
class SpectrumFit:
    bins: Bins
    histories: tuple[History, ...]
    """The best fit, then fits to resampled windows."""
    diversity: float
    """Pairwise differences per base, as they were before any filter."""
    mispolarised: float
    min_frequency: float
    rare_kept: tuple[float, ...]


@attrs.frozen(eq=False)
class _Model:
    response: Response
    lengths: BranchLengths
    used: NDArray[np.bool_]
    whitening: NDArray[np.float64]
    """Turns the used bins' misfits in log count into independent errors, whatever their level."""

    def expected(self, history: History, mispolarised: float) -> NDArray[np.float64]:
        """SNPs in each bin, for each pairwise difference."""
        spectrum = self.lengths.under(history) @ self.response.matrix / (2 * history.pair_time)
        return np.maximum((1 - mispolarised) * spectrum + mispolarised * spectrum[::-1], 1e-12)

    def fit(self, observed: NDArray[np.float64], offset: float) -> tuple[History, float]:
        """`offset`, from -0.5 to 0.5, moves the epochs' bounds by that share of an epoch."""
        bins = self.response.bins
        bounds = np.geomspace(min(0.5 / bins.chromosomes, 0.01), _OLDEST_CHANGE, _EPOCHS - 1)
        times = np.append(0, bounds * (bounds[1] / bounds[0]) ** offset)
        logs = np.log(observed[self.used] + 0.5)

        remoteness = np.minimum(times / _ANCIENT, 1)

        def unpacked(parameters: NDArray[np.float64]) -> tuple[History, float]:
            return History(times, np.exp(parameters[:-1])), parameters[-1] * bins.polarised

        def residuals(parameters: NDArray[np.float64]) -> NDArray[np.float64]:
            history, mispolarised = unpacked(parameters)
            misfit = logs - np.log(self.expected(history, mispolarised)[self.used])
            steps = np.diff(parameters[:-1]) / _STEP_SCALE
            roughness = np.sign(steps) * np.sqrt(_STEP_COST * np.log1p(steps**2))
            # The spectrum's shape fixes no scale, so a pair's mean time is held at 1.
            anchors = 10 * np.log(history.pair_time), parameters[-1] / _MISPOLARISED_SCALE
            extremes = np.maximum(parameters[:-1], 0) * remoteness / _ANCIENT_SCALE
            return np.concatenate([self.whitening @ misfit, roughness, extremes, anchors])

        low, high = (np.full(_EPOCHS, bound) for bound in _SIZE_BOUNDS)
        found = least_squares(
            residuals,
            np.append(np.zeros(_EPOCHS), 0.005),
            bounds=(np.append(low, 0), np.append(high, 0.5)),
            x_scale=np.append(np.ones(_EPOCHS), 0.02),
            ftol=1e-4,
            max_nfev=80,
        )
        return unpacked(found.x)


def fit_spectrum(
    windows: Sequence[Genotypes],
    imperfections: Imperfections,
    histories: int,
    rng: np.random.Generator,
) -> SpectrumFit:
    bins = Bins.suiting(windows[0].chromosomes, imperfections.polarised, imperfections.inbreeding)
    blocks = bins.of_windows(windows)
    observed = blocks.sum(axis=0)
    response = Response.measured(bins, imperfections, rng)
    min_frequency = _hard_filter(windows, response)
    response = response.above(min_frequency)
    thinned = _thinned_bins(bins.folded(blocks), response)
    possible = response.matrix.sum(axis=0) * observed.sum() > 5 * response.matrix.sum()
    used = possible & ~bins.unfolded(np.arange(len(bins.edges) - 1) < thinned)
    lengths = BranchLengths.at(response.true_counts, bins.chromosomes)
    used = used if used.any() else ~used
    model = _Model(response, lengths, used, _whitening(_covariance(blocks[:, used])))
    best, mispolarised = model.fit(observed, 0)
    resampled = (
        model.fit(blocks[rng.integers(len(blocks), size=len(blocks))].sum(axis=0), offset)[0]
        for offset in np.linspace(-0.5, 0.5, histories - 1)
    )
    expected = model.expected(best, mispolarised)
    differences = observed[model.used].sum() / expected[model.used].sum()
    kept = np.minimum(bins.folded(observed) / bins.folded(expected) / differences, 1)
    return SpectrumFit(
        bins=bins,
        histories=(best, *resampled),
        diversity=float(differences / accessible_bases(windows)),
        mispolarised=round(float(mispolarised), 4) * (mispolarised > _LEAST_MISPOLARISED),
        min_frequency=min_frequency,
        rare_kept=tuple(kept[bins.of_copies(np.arange(1, bins.edges[thinned]))].round(3).tolist()),
    )


def _covariance(blocks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the bins' log shares, from their spread among windows.

    One genealogy moves many bins together. Few windows cannot show how, and count for less.
    """
    totals = blocks.sum(axis=0) + 0.5
    deviations = (blocks - np.outer(blocks.sum(axis=1), totals / totals.sum())) / totals
    covariance = deviations.T @ deviations
    variances = np.maximum(covariance.diagonal(), 1 / totals) + _LEAST_ERROR**2
    covariance *= max(0.98 - 2 * blocks.shape[1] / len(blocks), 0)
    np.fill_diagonal(covariance, variances)
    return covariance


def _whitening(covariance: NDArray[np.float64]) -> NDArray[np.float64]:
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    level = whitening.sum(axis=1)
    return whitening - np.outer(level, level @ whitening) / (level @ level)


def _hard_filter(windows: Sequence[Genotypes], response: Response) -> float:
    """The lowest minor allele frequency, if a constant size would give many lower ones."""
    frequencies = np.concatenate([window.minor_frequencies() for window in windows])
    lowest = float(frequencies.min())
    constant = 1 / response.true_counts
    kept = (constant @ response.above(lowest).matrix).sum() / (constant @ response.matrix).sum()
    lost = 1 - kept
    return lowest if lost > 0.02 and lost * len(frequencies) > 30 else 0.0


def _thinned_bins(blocks: NDArray[np.float64], response: Response) -> int:
    """How many of the first folded bins hold too few SNPs for any history of one population.

    Whatever its sizes, rarer variants are at least as many as commoner ones.
    """
    bins = response.bins
    flat = bins.folded(response.matrix.sum(axis=0))
    rare = bins.edges[:-1] <= max(_HIGHEST_FILTER * bins.chromosomes, float(bins.edges[:2].max()))
    tested = np.flatnonzero(rare & (flat > 0.02 * flat.max()) | rare & (blocks.sum(axis=0) > 0))
    if len(tested) < 2:
        return 0
    density = blocks.sum(axis=0)[tested] / np.maximum(flat[tested], 1e-9)
    margin = np.exp(2 * np.sqrt(_covariance(blocks).diagonal()[tested]))
    peak = int(np.argmax(density / margin))
    if density[0] * margin[0] >= 0.9 * density[peak] / margin[peak]:
        return 0
    # The peak has usually lost some too.
    return int(min(tested[peak] + 1, len(flat) - 2))
