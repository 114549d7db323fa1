"""Limits on input, set well above real use, past which work is refused at once."""

from shic.utils.errors import ShicError

MAX_CHROMOSOMES = 200_000
MAX_SITES_PER_SUBWINDOW = 1_000_000
MAX_WINDOW = 1_000_000_000
MAX_SUBWINDOWS = 1_001
MAX_REPLICATES = 100_000_000
MAX_YAML_BYTES = 10_000_000
MAX_YAML_DEPTH = 50
MAX_YAML_VALUES = 1_000_000


def check_limit(what: str, amount: float, limit: int, remedy: str) -> None:
    if amount > limit:
        raise ShicError(f"{what}: {amount:,.0f} is past the limit of {limit:,}. {remedy}")
