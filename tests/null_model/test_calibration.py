"""Whole scans of genomes from other simulators: are the p-values of neutral sequence honest?

Each contig is one window long and independent of the others. A few hold a sweep, which gives the
power, and which the fit must withstand.
"""

import csv

import numpy as np
import pytest

import shic
from shic.files import read_genetic_map, read_masks, write_vcf
from support.species_genomes import Species, write_side_files

pytestmark = pytest.mark.slow

NEUTRAL, SWEPT, CONSTRAINED = 2000, 60, 200
TRAINING = {"method": "default", "replicates": 300, "null_replicates": 3000}


def real_pieces(shared, count, length):
    """Stretches of the 1000 Genomes mask and the HapMap map of chromosome 21."""
    support = shared / "real-data/human-support"
    mask = read_masks([support / "PilotMask_chr21.fasta.gz"])["21"]
    genetic_map = read_genetic_map(support / "genetic_map_GRCh37_chr21.txt.gz").find("21")
    starts = np.random.default_rng(21).integers(14_400_000, 48_000_000 - length, count)
    masks = [mask.clip(start, start + length).shift(-start) for start in starts]
    return masks, [genetic_map.piece(start, start + length) for start in starts]


def write_genome(folder, species, masks=None, maps=None):
    """The first contigs hold hard sweeps, the next soft ones, and the rest none."""
    parts = [
        species.swept(SWEPT, 1, maps),
        species.swept(SWEPT, 2, maps and maps[SWEPT:], start_frequency=0.1),
        species.neutral(NEUTRAL, 3, maps and maps[2 * SWEPT :]),
    ]
    contigs = species.observed([contig for part in parts for contig in part])
    write_vcf(folder / "genome.vcf", contigs)
    return write_side_files(folder, contigs, masks, maps) if masks else {}


def significant(folder, window, **options):
    """Contigs by subwindows: 1 where p < 0.05, 0 where not, and NaN without a call."""
    settings = TRAINING | options
    shic.scan(folder / "genome.vcf", folder / "scan", window=window, jobs=1, quiet=True, **settings)
    with (folder / "scan/windows.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["class"] != "NA"]
    flags = np.full((max(int(row["chrom"][1:]) for row in rows) + 1, 11), np.nan)
    for row in rows:
        flags[int(row["chrom"][1:]), int(row["start"]) * 11 // window] = (
            float(row["p_value"]) < 0.05
        )
    return flags


def check_rates(name, flags):
    """Gives the power for hard sweeps."""
    hard, soft, neutral = np.split(flags, [SWEPT, 2 * SWEPT])
    print(
        f"\n{name}: p < 0.05 in {np.nanmean(neutral):.1%} of neutral subwindows "
        f"({np.nanmean(neutral[:, 5]):.1%} of central ones); power {np.nanmean(hard[:, 5]):.0%} "
        f"for hard sweeps and {np.nanmean(soft[:, 5]):.0%} for soft"
    )
    assert 0.02 <= np.nanmean(neutral) <= 0.07
    assert 0.02 <= np.nanmean(neutral[:, 5]) <= 0.07
    return np.nanmean(hard[:, 5])


@pytest.mark.parametrize("selfing", [0, 0.5, 0.95])
def test_real_mask_and_map_with_missing_calls_and_no_phase(shared, tmp_path, selfing):
    species = Species(phased=False, missing=0.1, selfing=selfing)
    pieces = real_pieces(shared, NEUTRAL + 2 * SWEPT, species.length)
    side_files = write_genome(tmp_path, species, *pieces)
    flags = significant(tmp_path, species.length, **side_files)
    assert check_rates(f"selfing {selfing:.0%}", flags) > 0.8


@pytest.mark.parametrize("history", ["growth", "bottleneck", "admixture"])
def test_unknown_history(tmp_path, history):
    species = Species(history=history)
    write_genome(tmp_path, species)
    power = check_rates(history, significant(tmp_path, species.length))
    assert power > (0.15 if history == "bottleneck" else 0.8)
