"""The kinds of kernel."""

from typing import Any

from shic import kernel

# Without Numba's runtime a kernel cannot allocate, but it passes arrays without counting
# references, which would otherwise cost more than the events themselves.
entry_point = kernel(_nrt=False, no_cfunc_wrapper=True)
helper = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
inlined = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)

Record = Any
"""One element of a structured array."""
