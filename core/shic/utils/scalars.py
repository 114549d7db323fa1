"""Numbers, truth values and names, as users write them."""

import math
import re
from collections.abc import Mapping
from typing import Any

from shic.utils.errors import ShicError

_BASE_UNITS = {"": 1, "bp": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9}
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parse_float(value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ShicError(f"{value!r} is not a number. Write it like 0.05 or 1e-8.")
    return number


def parse_int(value: Any) -> int:
    """A whole number, which may be written 1100000, 1,100,000, 1.1e6 or 1.1Mb."""
    digits, unit = re.findall(r"(?s)^(.*?)\s*(bp|[kmg]b)?$", str(value).strip().lower())[0]
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", digits):
        digits = digits.replace(",", "")
    if digits.isdecimal():
        return int(digits) * _BASE_UNITS[unit]
    number = round(parse_float(digits) * _BASE_UNITS[unit], 6)
    if not number.is_integer():
        raise ShicError(f"{value!r} is not a whole number. Round it.")
    return int(number)


def parse_bool(value: Any) -> bool:
    if str(value).lower() not in _TRUTH:
        raise ShicError(f"{value!r} is neither true nor false. Write one of those.")
    return _TRUTH[str(value).lower()]


def parse_text(value: Any) -> str:
    if value is None or isinstance(value, Mapping | list | tuple):
        raise ShicError(f"expected one name, not {value!r}.")
    return str(value)


def guess_scalars(value: Any) -> Any:
    """Turn text that spells a number or a truth value into one, where no type says what it is."""
    if isinstance(value, Mapping):
        return {key: guess_scalars(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [guess_scalars(item) for item in value]
    if not isinstance(value, str):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"[-+]?\d+", value):
        return int(value)
    return float(value) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value) else value
