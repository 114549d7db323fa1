"""Whether a saved model suits a scan's options and its data."""

from __future__ import annotations

from pathlib import Path

import attrs

from shic.commands.scan_options import ScanOptions
from shic.data.genotypes import Samples
from shic.files import Contig, Genome, ReadOptions
from shic.null_model.options import FitOptions
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import Ranker
from shic.plugins.registry import Registry
from shic.scenarios.imperfections import Imperfections
from shic.training.model import Model
from shic.training.model_file import load_model
from shic.training.variant_model import VariantModel
from shic.utils.errors import ShicError
from shic.utils.options import plain_settings


def load_for_scan(path: Path, registry: Registry, jobs: int) -> Model:
    """A model that no scan trained, or of format version 1, has no ranker of its own."""
    model = load_model(path, registry, jobs)
    if model.variant_model:
        return model
    return attrs.evolve(model, variant_model=VariantModel(registry.get(Ranker, DEFAULTS["ranker"])))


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
    reads_phase = model.assumptions.phased or any(one.phased for one in reference_samples(model))
    return attrs.evolve(
        reading,
        folded=reading.folded or not model.assumptions.polarised,
        phase=reading.phase if reads_phase else "unphased",
    )


def reference_samples(model: Model) -> list[Samples]:
    """As they were simulated in training."""
    focal = Imperfections(phased=model.assumptions.phased)
    each = ((focal.of_reference(one), one.chromosomes) for one in model.assumptions.references)
    return [Samples.numbered(one.ploidies_of(size), one.phased) for one, size in each]


def without_unused_phase(genome: Genome, model: Model) -> Genome:
    """A model may know the phase of some of its populations and not of others."""
    phases = [model.assumptions.phased, *(one.phased for one in reference_samples(model))]
    if len(set(phases)) == 1 or len(phases) != 1 + len(genome.references):
        return genome
    return genome.with_phase_in(phases)


def _training_options(options: ScanOptions) -> list[str]:
    defaults, given = plain_settings(FitOptions()), plain_settings(options.fitting)
    changed = [key for key in given if key != "window" and given[key] != defaults[key]]
    own = (
        "method",
        "add_statistics",
        "classes",
        "ongoing_share",
        "simulator",
        "ranker",
        "replicates",
        "null_replicates",
    )
    return changed + [key for key in own if getattr(options, key) not in (None, ())]


def mismatch(model: Model, contig: Contig, polarised: bool) -> str | None:
    """Why the model cannot be used on such data, with a remedy other than training anew."""
    assumed, samples = model.assumptions, contig.samples
    if why := _mismatch_of_references(model, [one.samples for one in contig.populations[1:]]):
        return why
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


def _mismatch_of_references(model: Model, given: list[Samples]) -> str | None:
    wanted = reference_samples(model)
    if given and not wanted:
        return "it was trained without a reference. Leave out --reference"
    then, now = (" and ".join(str(one.chromosomes) for one in part) for part in (wanted, given))
    if then != now:
        return (
            f"it was trained with {_references(wanted)} of {then} chromosomes, and the scan has "
            f"{f'{_references(given)} of {now}' if given else 'none'}. Give --reference to match"
        )
    for stated, trained, read in zip(model.assumptions.references, wanted, given, strict=True):
        if trained.phased and not read.phased:
            return "it needs a phased reference, and this one is unphased. Phase it"
        knows_individuals = stated.ploidies or not trained.phased
        if knows_individuals and sorted(trained.ploidies) != sorted(read.ploidies):
            return "its reference had individuals of other ploidies. Give a like --reference"
    return None


def _references(samples: list[Samples]) -> str:
    return "a reference" if len(samples) == 1 else f"{len(samples)} references"
