"""Scan a simulated genome in which the answer is known."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np

from shic.commands.common import common_options
from shic.commands.output_folder import set_aside
from shic.commands.results import Results
from shic.commands.scan import scan
from shic.data.genotypes import Genotypes, Samples
from shic.files import write_vcf
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import Simulator
from shic.plugins.registry import Registry
from shic.scenarios.priors import Priors
from shic.scenarios.scenario import Sweep
from shic.utils.outputs import staged_file
from shic.utils.runtime import Runtime, seeded_generator

_INDIVIDUALS = 25
_CONTIG_LENGTH = 4_400_000
_SWEPT_CONTIG, _SWEEP = "chr2", Sweep(position=2_630_000, s=0.02, end_time=100)


def demo(output: str | Path = "shic-demo", **options: Any) -> Results:
    """Simulate three contigs with one sweep, write them as a VCF, and scan that."""
    common = common_options(options)
    simulator = Registry(common.plugin).get(Simulator, DEFAULTS["simulator"])
    rng = seeded_generator(common.seed, "demo")
    names = ("chr1", _SWEPT_CONTIG, "chr3")
    vcf = Path(output) / "genome.vcf.gz"
    with staged_file(vcf) as path:
        write_vcf(path, {name: _simulate_contig(name, simulator, rng) for name in names})
        if vcf.is_file() and vcf.read_bytes() != path.read_bytes():
            set_aside(vcf.parent, [vcf.name], Runtime(common))
    results = scan(vcf, output, **options)
    planted = f"A sweep with s = {_SWEEP.s} was planted at {_SWEPT_CONTIG}:{_SWEEP.position:,}."
    return attrs.evolve(results, headline=f"{planted}\n{results.headline}")


def _simulate_contig(name: str, simulator: Simulator, rng: np.random.Generator) -> Genotypes:
    scenario = Priors(window=_CONTIG_LENGTH, chromosomes=2 * _INDIVIDUALS).draw_neutral(rng)
    if name == _SWEPT_CONTIG:
        scenario = scenario.with_selection(_SWEEP)
    genotypes = simulator.call(simulator.simulate, scenario, int(rng.integers(1, 2**31)))
    one_per_base = genotypes.take(np.diff(genotypes.positions, prepend=-1) > 0)
    return attrs.evolve(one_per_base, samples=Samples.numbered((2,) * _INDIVIDUALS))
