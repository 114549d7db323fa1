"""A subfolder for each of several populations, whatever their labels."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain, count

_UNSAFE = re.compile(r"^\W|[^\w ,.+()-]|[. ]$")
# Names that the top folder needs for itself, with those of any experiment around the scan.
_RESERVED = re.compile(
    r"figures|models|cache|earlier-\d+|.*\.(tsv|bed|bedgraph|json|html|txt|yaml|shic)", re.I
)
_MOST_CHARACTERS = 60
"""Even of four bytes each, they fit in a file's name."""


def population_folders(labels: Sequence[str]) -> dict[str, str]:
    """By label, and the same in any order. A lone population needs none."""
    if len(labels) < 2:
        return {}
    folders: dict[str, str] = {}
    # A label that is safe as it stands has the first claim to its name.
    for label in sorted(labels, key=lambda label: (_safe(label) != label, label)):
        name, taken = _safe(label), set(map(_as_file_systems_see, folders.values()))
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        folders[label] = next(one for one in names if _as_file_systems_see(one) not in taken)
    return {label: folders[label] for label in labels}


def _safe(label: str) -> str:
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", label)[:_MOST_CHARACTERS])
    return f"{name}_" if not name or _RESERVED.fullmatch(name) else name


def _as_file_systems_see(name: str) -> str:
    """Those of macOS and Windows ignore case."""
    return name.casefold()
