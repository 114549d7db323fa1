"""One step of selection and drift, for the kernels that simulate an allele forward in time."""

import numpy as np

from shic.utils.jit import kernel


@kernel(forceinline=True)
def wright_fisher_step(
    frequency: float, advantage: float, copies: int, rng: np.random.Generator
) -> float:
    """Selection multiplies the allele's odds by `advantage`, and then `copies` are drawn."""
    favoured = frequency * advantage
    return rng.binomial(copies, favoured / (favoured + (1 - frequency))) / copies
