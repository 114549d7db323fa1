"""The `timing-example` command: a simulated study whose answer is known."""

from __future__ import annotations

import attrs
import numpy as np

from shic import GeneticMap, Genotypes, Inference, InferenceContext, ReportSection, seeded_generator
from shic.files import vcf_text
from shic_introgression.model.sweeps import sweep_duration
from shic_introgression.options import ExampleOptions
from shic_introgression.output.estimates import as_table
from shic_introgression.simulation import paper
from shic_introgression.simulation.design import Design
from shic_introgression.simulation.trajectories import Episode

_SITE = 600_000
_NEUTRAL_CONTIGS = 300
_NEUTRAL_LENGTH = 15_000


def infer(context: InferenceContext, options: ExampleOptions) -> Inference:
    rng = seeded_generator(context.runtime.seed, "timing-example")
    history = paper.paper_history()
    samples = paper.paper_samples(history, options.ancient, options.individuals)
    design = paper.paper_design(context.registry, history, samples, "common", 2 * _SITE)
    episode = Episode(populations=history.admixed, min_frequency=0.1)
    if options.s:
        duration = float(sweep_duration(history, options.s, options.final_frequency))
        episode = attrs.evolve(episode, s=options.s, wait=options.t_b, duration=duration)
    short = attrs.evolve(
        design, genetic_map=GeneticMap.uniform(paper.RECOMBINATION_RATE, _NEUTRAL_LENGTH)
    )
    neutral = {f"neutral{n + 1}": _contig(short, rng) for n in range(_NEUTRAL_CONTIGS)}
    contigs = {"1": _contig(design, rng, episode), **neutral}
    truth = {
        "site": f"1:{_SITE}",
        "s": episode.s,
        "t_b": episode.wait,
        "t_s": episode.duration,
    }
    headline = (
        f"Simulated s = {episode.s:g} from t_b = {episode.wait:g} at 1:{_SITE}, on graph A "
        f"with a recombination rate of {paper.RECOMBINATION_RATE:g}."
    )
    individuals = (
        {
            "individual": one.name,
            "population": one.population,
            "age": one.age,
            "ploidy": "diploid" if one.ploidy == 2 else "pseudo-haploid",
        }
        for one in samples.individuals
    )
    return Inference(
        headline=headline,
        tables={"individuals.tsv": as_table(individuals)},
        documents={
            "simulated.vcf": vcf_text(contigs),
            "neutral.bed": "".join(f"{name}\t0\t{_NEUTRAL_LENGTH}\n" for name in neutral),
            "truth.json": truth,
        },
        sections=[ReportSection("The truth", [as_table([truth])])],
    )


def _contig(design: Design, rng: np.random.Generator, episode: Episode | None = None) -> Genotypes:
    complete, is_selected = design.complete(rng, episode, _SITE - 1)
    # A VCF has one record a base, and the selected site's must be the one kept.
    kept = is_selected | (complete.genotypes.positions != _SITE - 1)
    return design.degraded(complete.take(kept), rng).genotypes
