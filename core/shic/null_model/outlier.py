"""The one stretch of a short region that is too like a sweep to count as its background."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.null_model.sampler import Stretch, WindowSampler
from shic.null_model.spectrum import Bins
from shic.null_model.summaries import Summary

_SHORTEST, _LONGEST = 0.05, 0.45
"""Shares of the data. A shorter stretch does little to the fit."""
_MOST_WINDOWS = 100
_FEWEST_SUBWINDOWS = 40
_BATCH = 4
_LEAST_DEVIATIONS = 4.5
_MOST_DIVERSITY = 0.75
_MARGIN = 0.2


def sweep_like_stretch(
    sampler: WindowSampler, windows: Sequence[Genotypes], rng: np.random.Generator
) -> Stretch | None:
    """A run of subwindows with far less diversity and more LD than the rest, if there is one.

    Takes the sampler's separate windows.
    """
    if len(windows) > _MOST_WINDOWS:
        return None
    summary = Summary.of(
        windows, sampler.layout, Bins.suiting(windows[0].chromosomes, False, 0), rng
    )
    usable = summary.usable
    if usable.sum() < _FEWEST_SUBWINDOWS:
        return None
    places = sampler.separate_places()
    owners = np.broadcast_to(places[:, :1], usable.shape)[usable]
    starts = (places[:, 1:] + sampler.subwindow * np.arange(sampler.subwindows))[usable]
    diversity = summary.log_diversity[usable]
    scores = summary.log_linkage(summary.mean_r2)[usable] - diversity
    first, last, contrast = _highest_run(scores, owners)
    rest = np.delete(np.arange(len(scores)), slice(first, last))
    batches = np.convolve(scores[rest], np.ones(_BATCH), "valid") / np.sqrt(_BATCH)
    if contrast <= _LEAST_DEVIATIONS * batches.std():
        return None
    if diversity[first:last].mean() - diversity[rest].mean() > np.log(_MOST_DIVERSITY):
        return None
    start, end = int(starts[first]), int(starts[last - 1]) + sampler.subwindow
    margin = int(_MARGIN * (end - start))
    return Stretch(sampler.assembly.surveyed[owners[first]], max(start - margin, 0), end + margin)


def _highest_run(scores: NDArray[np.float64], owners: NDArray[np.int64]) -> tuple[int, int, float]:
    """The run within one contig that stands highest above the rest, by a two-sample contrast."""
    total = len(scores)
    sums = np.append(0, np.cumsum(scores - scores.mean()))
    best = 0, 1, 0.0
    for length in range(int(_SHORTEST * total), int(_LONGEST * total)):
        contrasts = (sums[length:] - sums[:-length]) / np.sqrt(length * (1 - length / total))
        contrasts[owners[length - 1 :] != owners[: total - length + 1]] = 0
        first = int(np.argmax(contrasts))
        if contrasts[first] > best[2]:
            best = first, first + length, float(contrasts[first])
    return best
