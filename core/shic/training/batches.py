"""Any function's batches, run on the workers and kept in the cache as they finish."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import attrs

from shic.plugins.code_hash import package_hash, value_hash
from shic.plugins.kinds import Component
from shic.training.cache import Cache
from shic.utils.options import plain_settings
from shic.utils.runtime import Runtime


@attrs.frozen(eq=False)
class KeptBatches:
    """A result is named by its function and item, with all the code and data that they refer to."""

    owner: Component
    cache: Cache
    runtime: Runtime

    def __call__(
        self, function: Callable[[Any], Any], items: Iterable[Any], label: str
    ) -> list[Any]:
        # Installed packages go by their versions in `value_hash`, so their files are added.
        folder = value_hash((package_hash("shic"), self.owner.provider, function))
        named = [(value_hash(item), item) for item in items]
        found = self.cache.computed(folder, named, partial(_as_json, function), self.runtime, label)
        return list(map(json.loads, found))


def _as_json(function: Callable[[Any], Any], item: Any) -> bytes:
    """Reading a pickle from a shared cache could run anyone's code."""
    return json.dumps(plain_settings(function(item))).encode()
