"""What every simulator says about its chromosomes."""

from functools import lru_cache

from shic import Sample, Samples, SampleSet


@lru_cache(maxsize=16)
def samples_of(sample_sets: tuple[SampleSet, ...]) -> Samples:
    if len(sample_sets) == 1:
        return Samples.numbered((1,) * sample_sets[0].chromosomes)
    sources = [one for one in sample_sets for _ in range(one.chromosomes)]
    return Samples(
        tuple(Sample(f"s{i}", population=one.deme, age=one.age) for i, one in enumerate(sources))
    )
