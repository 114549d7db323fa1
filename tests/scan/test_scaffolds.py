import attrs
import numpy as np
import pytest

import shic
from shic.files import write_vcf
from support.scanning import simulate_contig, summary_of


@pytest.mark.slow
def test_most_of_an_unphased_draft_assembly_gets_a_call(tmp_path):
    """800 scaffolds with log-normal lengths around 40 kb, scanned with no settings."""
    lengths = np.random.default_rng(800).lognormal(np.log(40_000), 1.1, 800).astype(int) + 1000
    samples = shic.Samples.numbered((2,) * 12, phased=False)
    scaffolds = {
        f"scaffold{number}": attrs.evolve(
            simulate_contig(int(length), number + 1), samples=samples, polarised=False
        )
        for number, length in enumerate(lengths)
    }
    write_vcf(tmp_path / "draft.vcf", scaffolds)
    shic.scan(tmp_path / "draft.vcf", tmp_path, replicates=200, jobs=1, quiet=True)
    summary = summary_of(tmp_path)
    counts = summary["counts"]
    called = counts["share_of_accessible_called"] * counts["accessible_bases"] / lengths.sum()
    print(
        f"\n{called:.1%} of {lengths.sum() / 1e6:.0f} Mb has a call, with a window of "
        f"{summary['model']['window']:,}; {counts['candidates']} candidates"
    )
    assert called >= 0.8
