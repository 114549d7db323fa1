"""Python's garbage collector, in the processes that are ours to set up."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_seldom() -> None:
    """Numba and Matplotlib hold so many objects that visiting them costs half a second a run."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
