"""The one exception that users see."""

import difflib
from collections.abc import Iterable

_MOST_CHOICES_SHOWN = 25


class ShicError(Exception):
    """Bad input or an impossible request. The message names the cause and the remedy."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> ShicError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    known = list(choices)
    by_lower_case = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    hint = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    shown = ", ".join(known[:_MOST_CHOICES_SHOWN]) or "(none)"
    more = len(known) - _MOST_CHOICES_SHOWN
    rest = f" and {more} more" if more > 0 else ""
    return ShicError(f"Unknown {kind} '{name}'.{hint} Choose from: {shown}{rest}.")
