"""The weights that ship with the package, and how they are fitted into another layout."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shic_classifiers.default.network import Weights

_FILES = {
    False: Path(__file__).with_name("pretrained.npz"),
    True: Path(__file__).with_name("pretrained_references.npz"),
}
_OF_CLASSES = "out", "out_bias", "side_bias"


def save(
    members: Sequence[Weights],
    channels: Sequence[str],
    classes: Sequence[str],
    has_references: bool,
) -> None:
    stacks = {name: np.array([one[name] for one in members], np.float16) for name in members[0]}
    np.savez_compressed(
        _FILES[has_references], allow_pickle=False, channels=channels, classes=classes, **stacks
    )


def adapted(
    fresh: Weights,
    member: int,
    channels: Sequence[str],
    classes: Sequence[str],
    has_references: bool,
) -> Weights | None:
    """`fresh`, with shipped values for the channels and classes that both have by name.

    None if the window has so many more or fewer places that the networks differ in shape.
    """
    with np.load(_FILES[has_references]) as file:
        known_channels, known_classes = file["channels"].tolist(), file["classes"].tolist()
        shipped = {name: file[name][member % len(file[name])].astype(np.float32) for name in fresh}
    if shipped["up0"].shape != fresh["up0"].shape:
        return None
    for name in _OF_CLASSES:
        shipped[name] = _rows(shipped[name], known_classes, fresh[name], classes)
    # A new channel starts quiet, so that it does not drown what was learnt.
    shipped["in"] = _rows(shipped["in"].T, known_channels, 0.1 * fresh["in"].T, channels).T.copy()
    return shipped


def _rows(
    shipped: np.ndarray, known: list[str], fresh: np.ndarray, wanted: Sequence[str]
) -> np.ndarray:
    """The named rows come first. Those after them are the same in every layout."""
    named = [
        shipped[known.index(name)] if name in known else row
        for name, row in zip(wanted, fresh, strict=False)
    ]
    return np.vstack([*named, shipped[len(known) :]])
