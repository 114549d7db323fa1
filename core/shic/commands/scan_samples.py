"""The samples that a scan keeps: unrelated ones of one population, as many as a model takes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from shic.commands.saved_models import reference_samples
from shic.commands.scan_models import ploidy_groups
from shic.data.genotypes import Sample
from shic.files import Contig, Genome
from shic.null_model.assembly import Assembly
from shic.null_model.first_look import FEWEST_CHROMOSOMES, FEWEST_SNPS
from shic.null_model.kinship import Kinship
from shic.null_model.sampling import evenly, thinned
from shic.null_model.window import probe_sampler
from shic.training.model import Model
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

_MOST_NAMED = 100


def chosen_samples(genome: Genome, as_given: bool, model: Model | None, runtime: Runtime) -> Genome:
    contigs = ploidy_groups(genome)[0]
    everyone, kinship = contigs[0].samples.individuals, _kinship(contigs, genome.has_mask)
    _check_structure(kinship, as_given, runtime)
    kept = [one for one in everyone if one.name not in kinship.relatives]
    pairs = _listed([f"{one} (like {other})" for one, other in kinship.relatives.items()])
    needed = model.assumptions.chromosomes if model else FEWEST_CHROMOSOMES
    if pairs and (as_given or _chromosomes(kept) < needed):
        kept = list(everyone)
        why = "as asked" if as_given else f"since the scan needs {needed} chromosomes"
        runtime.warn(
            "relatives",
            f"These clones or close relatives are kept, {why}: {pairs}. Their shared haplotypes "
            "resemble sweeps.",
        )
    elif pairs:
        runtime.tell(f"Leaving out {len(kinship.relatives)} clones or close relatives: {pairs}.")
    if (
        model
        and _chromosomes(kept) > needed
        and (fewer := _subsample(kept, model.assumptions.ploidies, model.assumptions.phased))
    ):
        runtime.tell(
            f"The model was trained on {needed} chromosomes, so it reads {len(fewer)} of the "
            f"{len(kept)} samples: {_listed([one.name for one in fewer])}."
        )
        kept = fewer
    given = [list(one.samples.individuals) for one in contigs[0].populations[1:]]
    references = _like_the_models(given, model) if model else given
    for name, whole, part in zip(genome.references, given, references, strict=True):
        if len(part) < len(whole):
            runtime.tell(
                f"The model was trained with a reference of {_chromosomes(part)} chromosomes, so "
                f"it reads {len(part)} of the {len(whole)} samples of {name}: "
                f"{_listed([one.name for one in part])}."
            )
    if len(kept) == len(everyone) and references == given:
        return genome
    return genome.of_individuals(*([one.name for one in part] for part in (kept, *references)))


def _like_the_models(references: list[list[Sample]], model: Model) -> list[list[Sample]]:
    """As many of each as the model takes, where there are more."""
    assumed = model.assumptions.references
    if len(assumed) != len(references):
        return references
    return [
        _subsample(samples, trained.ploidies.tolist(), trained.phased and not stated.ploidies)
        or samples
        for samples, stated, trained in zip(
            references, assumed, reference_samples(model), strict=True
        )
    ]


def _kinship(contigs: Sequence[Contig], has_mask: bool) -> Kinship:
    assembly = Assembly(contigs, has_mask)
    if assembly.snps < FEWEST_SNPS:
        return Kinship()
    return Kinship.of(thinned(probe_sampler(assembly).separate_windows()))


def _check_structure(kinship: Kinship, as_given: bool, runtime: Runtime) -> None:
    if kinship.groups and not as_given:
        first, second = map(_listed, kinship.groups)
        raise ShicError(
            f"The samples are two populations (F_ST is about {kinship.fst:.2f}), and their mixture "
            f"hides sweeps and imitates others. One is {first}. The other is {second}. Scan each "
            "by itself with --samples, or give --as-given to scan them together."
        )
    if kinship.fst:
        runtime.warn(
            "structure",
            f"The samples seem to come from more than one population (F_ST is about "
            f"{kinship.fst:.2f} along their main axis). A sweep in only some of them may be "
            "missed. Scan each by itself, with --samples and --population.",
        )


def _subsample(samples: list[Sample], ploidies: Sequence[int], phased: bool) -> list[Sample] | None:
    """Spread evenly over the file, with these ploidies. None if there are not such."""
    own, wanted = np.array([one.ploidy for one in samples]), np.array(ploidies)
    if phased and (own == own[0]).all() and not wanted.sum() % own[0]:
        wanted = np.full(wanted.sum() // own[0], own[0])
    chosen = []
    for ploidy, count in zip(*np.unique(wanted, return_counts=True), strict=True):
        like = np.flatnonzero(own == ploidy)
        chosen += like[evenly(len(like), count)].tolist()
    return [samples[k] for k in sorted(chosen)] if len(chosen) == len(wanted) else None


def _chromosomes(samples: Sequence[Sample]) -> int:
    return sum(one.ploidy for one in samples)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
