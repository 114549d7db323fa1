"""Candidates and probabilities on whole simulated genomes, scanned with no settings."""

import attrs
import numpy as np
import pytest

import shic
from shic.files import write_vcf
from shic.training.model_file import load_model
from support.scanning import rows_of

pytestmark = pytest.mark.slow

GENOMES, CONTIGS, CONTIG_LENGTH, SWEEPS = 8, 50, 10_000_000, 10
INDIVIDUALS = 25
HALF_WINDOW = 550_000


def write_genome(path, seed, registry):
    """500 Mb with five hard and five soft sweeps. Gives each swept contig's selected position."""
    rng = np.random.default_rng(seed)
    simulator = registry.get(shic.Simulator, "builtin")
    priors = shic.Priors(window=CONTIG_LENGTH, subwindows=1, chromosomes=2 * INDIVIDUALS)
    contigs, planted = {}, {}
    for number in range(CONTIGS):
        scenario = priors.draw_neutral(rng)
        if number < SWEEPS:
            sweep = shic.Sweep(
                position=rng.uniform(0, CONTIG_LENGTH),
                s=shic.LogUniform(0.005, 0.05).draw(rng),
                end_time=rng.uniform(0, 2000),
                start_frequency=rng.uniform(0.05, 0.2) if number % 2 else None,
            )
            scenario, planted[f"c{number}"] = scenario.with_selection(sweep), sweep
        genotypes = simulator.call(simulator.simulate, scenario, int(rng.integers(1, 2**31)))
        samples = shic.Samples.numbered((2,) * INDIVIDUALS)
        contigs[f"c{number}"] = attrs.evolve(genotypes, samples=samples)
    write_vcf(path, contigs)
    return planted


def test_false_discovery_rate_power_and_calibration(tmp_path, registry):
    false_shares, found, missed, covered, reported = [], [], [], [], 0
    model = tmp_path / "0/model.shic"
    for genome in range(GENOMES):
        planted = write_genome(tmp_path / "genome.vcf", 8000 + genome, registry)
        folder = tmp_path / str(genome)
        shic.scan(tmp_path / "genome.vcf", folder, model=model if genome else None, quiet=True)
        candidates, false = rows_of(folder / "candidates.tsv"), 0
        for row in candidates:
            sweep = planted.get(row["chrom"])
            middle = (int(row["start"]) + int(row["end"])) / 2
            if sweep and abs(middle - sweep.position) < HALF_WINDOW:
                found.append(planted.pop(row["chrom"]))  # A second call of one sweep is false.
                low, high = int(row["position_low"]), int(row["position_high"])
                covered.append(low <= sweep.position <= high)
            else:
                false += 1
        missed += planted.values()
        reported += len(candidates)
        false_shares.append(false / max(len(candidates), 1))
    hard = [sum(one.start_frequency is None for one in sweeps) for sweeps in (found, missed)]
    print(
        f"\n{reported} candidates, {reported - len(found)} false; false discovery rate "
        f"{np.mean(false_shares):.3f}; found {len(found)} of {GENOMES * SWEEPS} sweeps, and "
        f"{hard[0]} of {sum(hard)} hard ones; {sum(covered)} intervals hold the position"
    )
    validation = load_model(model, registry).validation
    confidence = validation.probabilities.max(axis=1)
    right = validation.probabilities.argmax(axis=1) == validation.labels
    tenths = np.array_split(np.argsort(confidence), 10)
    error = np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in tenths])
    print(f"expected calibration error {error:.3f}")
    assert np.mean(false_shares) <= 0.1
    assert hard[0] >= 0.7 * sum(hard)
    assert np.mean(covered) >= 0.8
    assert error < 0.05
