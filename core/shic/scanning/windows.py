"""A call or a reason for every subwindow."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.intervals import Intervals
from shic.features.feature_set import FeatureSet
from shic.features.tiling import TiledContig, Tiling
from shic.training.calibration import Floats, neutral_share, selected_share
from shic.training.genome_calibration import LEAST_SUBWINDOWS, GenomeCalibration
from shic.training.model import Model
from shic.utils.errors import ShicError

CALLED = "."
OTHER_PLOIDY = "other_ploidy"
REASONS = {
    "no_records": "the file has no records there",
    "masked": "too few of its sites are accessible",
    "near_contig_end": "its window reaches past the end of the data",
    "flank_masked": "another subwindow of its window has too few accessible sites",
    OTHER_PLOIDY: "its contig has other ploidies than any model",
}


@attrs.frozen(kw_only=True, eq=False)
class Calls:
    """One model's verdict on the contigs that fit it, a row for each subwindow."""

    model: Model
    tiling: Tiling
    reasons: NDArray[np.object_]
    probabilities: Floats
    selected: Floats
    """The probability of any selected class, if all classes were equally common."""
    neutral: Floats
    p_values: Floats
    statistics: Floats
    """The subwindow's own value of each plain statistic."""

    @property
    def called(self) -> NDArray[np.bool_]:
        return self.reasons == CALLED

    @property
    def labels(self) -> NDArray[np.int64]:
        """The most probable class, or -1 without a call."""
        return np.where(self.called, np.nan_to_num(self.probabilities).argmax(axis=1), -1)


def require_callable_windows(
    contigs: Sequence[TiledContig], features: FeatureSet, missing_flanks: bool
) -> None:
    """Refuse, before any long work, data in which no subwindow could get a call."""
    needed = 1 if missing_flanks else features.subwindows
    longest = 0
    for tiled in contigs:
        runs = Intervals.from_flags(features.is_usable(tiled.accessible_counts(features)))
        longest = max(longest, int((runs.ends - runs.starts).max(initial=0)))
    if longest < needed:
        span = max(tiled.contig.end - tiled.contig.start for tiled in contigs)
        raise ShicError(
            f"No window can be called. A call needs {needed} subwindow(s) of "
            f"{features.subwindow_length:,} bases in a row, each at least "
            f"{features.min_accessible:.0%} accessible, and the longest such run is {longest}. The "
            f"longest contig's records span {span:,} bases. Train with a smaller --window, check "
            "that the mask belongs to this assembly, or lower --min-accessible."
        )


def call_windows(model: Model, tiling: Tiling, tell: Callable[[str], None]) -> Calls:
    probabilities, statistics = [], []
    for rows in tiling.blocks():
        raw = tiling.raw_features(rows)
        statistics.append(model.features.central_values(raw))
        probabilities.append(model.probabilities(raw))
    joined = np.concatenate(probabilities)
    if np.isnan(joined).all():
        raise ShicError(
            "No window can be called: too few sites are accessible. Check that the mask belongs "
            "to this assembly, or train with a lower --min-accessible."
        )
    simulated = model.p_values(joined)
    calibration = _genome_calibration(model, simulated, tiling, tell)
    return Calls(
        model=attrs.evolve(model, genome_calibration=calibration),
        tiling=tiling,
        reasons=np.where(np.isnan(joined[:, 0]), uncalled_reasons(tiling), CALLED),
        probabilities=joined,
        selected=selected_share(joined, model.method.classes),
        neutral=neutral_share(joined, model.method.classes),
        p_values=calibration.apply(simulated),
        statistics=np.concatenate(statistics),
    )


def _genome_calibration(
    model: Model, p_values: Floats, tiling: Tiling, tell: Callable[[str], None]
) -> GenomeCalibration:
    own = GenomeCalibration.fit(p_values, tiling.contig_index, model.features.subwindows)
    if own.subwindows:
        tell(f"P-values are calibrated on {own.subwindows:,} subwindows away from the peaks.")
        return own
    found = model.genome_calibration or own
    source = (
        f"use the model's stored calibration, from {found.subwindows:,} subwindows"
        if found.subwindows
        else "rest on the simulations alone"
    )
    tell(f"Calibration takes {LEAST_SUBWINDOWS} subwindows or more, so the p-values {source}.")
    return found


def uncalled_reasons(tiling: Tiling) -> NDArray[np.object_]:
    """Why each subwindow would get no call, if it got none."""
    features = tiling.features
    recorded = np.concatenate([one.recorded.counts(one.edges(features)) for one in tiling.contigs])
    causes = {
        "no_records": ~features.is_usable(recorded),
        "masked": ~features.is_usable(tiling.accessible),
        "near_contig_end": (tiling.neighbours(np.arange(len(tiling))) < 0).any(axis=1),
    }
    return np.select(list(causes.values()), list(causes), "flank_masked").astype(object)
