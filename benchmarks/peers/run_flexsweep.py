"""Runs in Flex-sweep's environment. Prints the CPU seconds that its features of one file take.

Arguments: an ms file or a VCF, and its length in bases. The first pass, which imports and
compiles, reads the smaller file named last and is not timed.
"""

import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from flexsweep import fv

STATISTICS = [
    *("pi", "theta_w", "tajima_d", "theta_h", "fay_wu_h", "max_fda", "k_counts", "h1", "h12"),
    *("h2_h1", "zns", "omega_max", "dist_var", "dist_skew", "dist_kurtosis"),
]
GROUPS = frozenset(fv.WINDOW_STAT_REGISTRY[name][0] for name in STATISTICS)


def one_file_each(path):
    """Flex-sweep reads one replicate from a file."""
    if not path.endswith(".ms"):
        return [path]
    replicates = Path(path).read_text().split("//")[1:]
    for number, text in enumerate(replicates):
        Path(f"{path}.{number}.ms").write_text(f"//{text}")
    return [f"{path}.{number}.ms" for number in range(len(replicates))]


def features(path, length):
    is_ms = path.endswith(".ms")
    read = fv.parse_ms_numpy(path, seq_len=length) if is_ms else fv.genome_reader(path)
    haplotypes, _, counts, _, positions, _ = read
    size = length // 11 if is_ms else 100_000
    haplotypes, frequencies = haplotypes.astype(np.float64), counts[:, 1] / counts.sum(axis=1)
    pairs = np.triu_indices(haplotypes.shape[1], k=1)
    for first, last in pairwise(np.searchsorted(positions, np.arange(0, length + 1, size))):
        parts = (one[first:last] for one in (haplotypes, positions, counts, frequencies))
        fv.compute_window_stats(*parts, size, *pairs, STATISTICS, GROUPS)


path, length, small_path = sys.argv[1:]
features(one_file_each(small_path)[0], int(length))
files = one_file_each(path)
began = time.process_time()
for file in files:
    features(file, int(length))
print(time.process_time() - began)
