"""Estimators whose modules load on first use, so that listing the plugins stays quick."""

from __future__ import annotations

import pkgutil
from typing import Any

import attrs

from shic import Training
from shic_classifiers.stored import Arrays


@attrs.frozen
class Deferred:
    """A class that is built from a `Training` and any options, and can `load` its arrays."""

    path: str
    """'module:Class', within this package."""

    def build(self, training: Training, **options: Any) -> Any:
        return pkgutil.resolve_name(f"{__package__}.{self.path}")(training, **options)

    def restore(self, training: Training, arrays: Arrays, **options: Any) -> Any:
        return self.build(training, **options).load(arrays)


def built_by(path: str) -> dict[str, Any]:
    """The `build` and `restore` of a `Classifier`."""
    estimator = Deferred(path)
    return {"build": estimator.build, "restore": estimator.restore}
