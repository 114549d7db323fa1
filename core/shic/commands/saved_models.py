"""Whether a saved model suits a scan's options and its data."""

from __future__ import annotations

import attrs

from shic.commands.scan_options import ScanOptions
from shic.files import Contig, ReadOptions
from shic.null_model.options import FitOptions
from shic.training.model import Model
from shic.utils.errors import ShicError
from shic.utils.options import plain_settings


def reading_for(model: Model, options: ScanOptions) -> ReadOptions:
    """Read the data as the model was trained to see them, whatever else the file holds."""
    window = options.fitting.window
    if window and abs(window - model.features.window) > model.features.subwindows / 2:
        raise ShicError(
            f"The model was trained on windows of {model.features.window:,} bases, not {window:,}. "
            "Leave out the window, or leave out the model to train a new one."
        )
    if unused := _training_options(options):
        raise ShicError(
            f"A saved model has already fixed these: {', '.join(unused)}. Leave them out, or leave "
            "out the model to train a new one."
        )
    reading = options.reading
    return attrs.evolve(
        reading,
        folded=reading.folded or not model.assumptions.polarised,
        phase=reading.phase if model.assumptions.phased else "unphased",
    )


def _training_options(options: ScanOptions) -> list[str]:
    defaults, given = plain_settings(FitOptions()), plain_settings(options.fitting)
    changed = [key for key in given if key != "window" and given[key] != defaults[key]]
    own = (
        "method",
        "add_statistics",
        "classes",
        "ongoing_share",
        "simulator",
        "replicates",
        "null_replicates",
    )
    return changed + [key for key in own if getattr(options, key) not in (None, ())]


def mismatch(model: Model, contig: Contig, polarised: bool) -> str | None:
    """Why the model cannot be used on such data, with a remedy other than training anew."""
    assumed, samples = model.assumptions, contig.samples
    wanted = [one.chromosomes for one in assumed.references]
    if wanted != (given := [one.samples.chromosomes for one in contig.populations[1:]]):
        then, now = (" and ".join(map(str, sizes)) or "no" for sizes in (wanted, given))
        return (
            f"it was trained with {then} reference chromosomes, and the scan has {now}. Give a "
            "like --reference"
        )
    if assumed.phased and not samples.phased:
        return "it needs phased data, and these are unphased. Phase them"
    if assumed.polarised and not polarised:
        return "it needs ancestral alleles, and these data have none. Give --ancestral"
    if assumed.chromosomes != samples.chromosomes:
        return (
            f"it was trained on {assumed.chromosomes} chromosomes, and the sample has "
            f"{samples.chromosomes}. Choose {assumed.chromosomes} with --samples"
        )
    if not assumed.phased and assumed.ploidies != tuple(sorted(samples.ploidies.tolist())):
        return "it was trained on individuals of other ploidies. Choose like ones with --samples"
    return None
