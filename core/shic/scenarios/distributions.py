"""Prior distributions, and their notation in YAML."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from shic.utils.errors import ShicError, unknown_name
from shic.utils.options import standard_key
from shic.utils.scalars import parse_float

if TYPE_CHECKING:
    import numpy as np


class Prior:
    """A distribution from `low` to `high`.

    In YAML: a number, `{uniform: [low, high]}`, `{log_uniform: [low, high]}`,
    `{exponential: {mean: m, max: high}}`, or `{one_of: [prior, ...]}` for an equal mixture.
    One with two numbers may also be written `uniform(low, high)`, as on a command line.
    """

    low: float
    high: float

    def draw(self, rng: np.random.Generator) -> float:
        raise NotImplementedError

    def as_setting(self) -> Any:
        raise NotImplementedError

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> Prior:
        if isinstance(value, Prior):
            return value
        if call := re.fullmatch(r"([\w -]+)\((.*)\)", str(value).strip()):
            value = {call[1]: call[2].split(",")}
        if not isinstance(value, Mapping | list | tuple):
            return Fixed(parse_float(value))
        if not isinstance(value, Mapping) or len(value) != 1:
            raise ShicError("a prior is a number or one distribution, like {uniform: [0.1, 0.2]}.")
        ((name, arguments),) = value.items()
        match standard_key(name):
            case "fixed":
                return Fixed(parse_float(arguments))
            case "uniform":
                return Uniform(*_pair(arguments, "low", "high"))
            case "log_uniform" | "loguniform":
                return LogUniform(*_pair(arguments, "low", "high"))
            case "exponential":
                return BoundedExponential(*_pair(arguments, "mean", "max"))
            case "one_of":
                if not isinstance(arguments, list) or not arguments:
                    raise ShicError("'one_of' takes a list of priors.")
                return OneOf(tuple(cls.from_setting(part) for part in arguments))
        known = ("fixed", "uniform", "log_uniform", "exponential", "one_of")
        raise unknown_name("distribution", name, known)


def _pair(arguments: Any, first: str, second: str) -> tuple[float, float]:
    if isinstance(arguments, Mapping) and set(arguments) == {first, second}:
        arguments = [arguments[first], arguments[second]]
    if not isinstance(arguments, list | tuple) or len(arguments) != 2:
        raise ShicError(f"give two numbers, as [{first}, {second}].")
    return parse_float(arguments[0]), parse_float(arguments[1])


@attrs.frozen
class Uniform(Prior):
    low: float = attrs.field(converter=float)
    high: float = attrs.field(converter=float)

    def __attrs_post_init__(self) -> None:
        if self.low > self.high:
            raise ShicError(f"the bounds {self.low:g} and {self.high:g} are reversed. Swap them.")

    def draw(self, rng: np.random.Generator) -> float:
        return rng.uniform(self.low, self.high)

    def as_setting(self) -> Any:
        return self.low if self.low == self.high else {"uniform": [self.low, self.high]}


class Fixed(Uniform):
    def __init__(self, value: float) -> None:
        super().__init__(value, value)


@attrs.frozen
class LogUniform(Prior):
    low: float = attrs.field(converter=float)
    high: float = attrs.field(converter=float)

    def __attrs_post_init__(self) -> None:
        if not 0 < self.low <= self.high:
            raise ShicError("a log-uniform prior needs 0 < low <= high.")

    def draw(self, rng: np.random.Generator) -> float:
        return math.exp(rng.uniform(math.log(self.low), math.log(self.high)))

    def as_setting(self) -> Any:
        return {"log_uniform": [self.low, self.high]}


@attrs.frozen
class BoundedExponential(Prior):
    """An exponential whose mean is `mean` before it is cut off at `high`."""

    mean: float = attrs.field(converter=float)
    high: float = attrs.field(converter=float)
    low: float = attrs.field(default=0.0, init=False)

    def __attrs_post_init__(self) -> None:
        if min(self.mean, self.high) <= 0:
            raise ShicError("an exponential prior needs a mean and a max above 0.")

    def draw(self, rng: np.random.Generator) -> float:
        return -self.mean * math.log1p(rng.random() * math.expm1(-self.high / self.mean))

    def as_setting(self) -> Any:
        return {"exponential": {"mean": self.mean, "max": self.high}}


@attrs.frozen
class OneOf(Prior):
    parts: tuple[Prior, ...]
    low: float = attrs.field(
        init=False, default=attrs.Factory(lambda self: min(p.low for p in self.parts), True)
    )
    high: float = attrs.field(
        init=False, default=attrs.Factory(lambda self: max(p.high for p in self.parts), True)
    )

    def draw(self, rng: np.random.Generator) -> float:
        return self.parts[rng.integers(len(self.parts))].draw(rng)

    def as_setting(self) -> Any:
        return {"one_of": [part.as_setting() for part in self.parts]}
