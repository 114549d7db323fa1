"""How memory is reclaimed, in the processes that are ours to set up."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_LARGEST_REUSED_BLOCK = 32_000_000


def reclaim_seldom() -> None:
    # Numba and Matplotlib hold so many objects that visiting them costs half a second a run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    reuse_freed_memory()


def reuse_freed_memory() -> None:
    # Once glibc has freed a block this large, it stops handing smaller ones back to the system.
    # Getting their pages again takes up to a third of the time of workers' results and of fits.
    bytes(_LARGEST_REUSED_BLOCK)
