"""How the kits state a rule and report its breach."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from shic.utils.errors import ShicError
from shic.utils.shipping import pack, unpack

Value = TypeVar("Value")


class ConformanceError(AssertionError):
    """A component breaks its contract. The message says how, and on what input."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ConformanceError(problem)


@contextmanager
def case(label: str) -> Iterator[None]:
    """Put `label` before any failure in the block."""
    try:
        yield
    except (ConformanceError, ShicError) as error:
        raise ConformanceError(f"{label}: {error}") from error.__cause__


def as_on_worker(value: Value) -> Value:
    return unpack(pack(value))
