"""Checks on the arrays that a model file hands back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shic import ShicError

if TYPE_CHECKING:
    from numpy.typing import NDArray

Arrays = Mapping[str, "NDArray[Any]"]


def require(condition: object, name: str) -> None:
    if not condition:
        raise ShicError(
            f"The saved classifier is damaged: its array '{name}' is missing or does not fit the "
            "model. Copy the model file again, or train a new one."
        )


def stored(arrays: Arrays, name: str, dtype: type, *shape: int | None) -> NDArray[Any]:
    """The named array, if it is finite and of this type and shape. None is any length."""
    import numpy as np

    require(name in arrays, name)
    array = np.asarray(arrays[name])
    require(array.dtype == dtype and array.ndim == len(shape), name)
    require(all(want in (None, got) for want, got in zip(shape, array.shape, strict=True)), name)
    require(np.isfinite(array).all(), name)
    return np.array(array, order="C")
