"""What a run used and gave, so that a rerun either matches it or says what changed."""

from __future__ import annotations

import glob
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from shic.experiments.settings import blamed_on
from shic.plugins.code_hash import package_hash
from shic.plugins.kinds import Component
from shic.utils.errors import ShicError
from shic.utils.options import option
from shic.utils.runtime import Runtime

_HASH_DIGITS = 16


@attrs.frozen(kw_only=True)
class Provenance:
    metrics: str | None = option(None, help="The hash of metrics.tsv.")
    settings: dict[str, str] = option(attrs.Factory(dict), help="A hash of each section.")
    inputs: dict[str, str] = option(attrs.Factory(dict), help="SHA-256 of each file, by its key.")
    code: dict[str, str] = option(attrs.Factory(dict), help="A hash of each plugin's code.")
    versions: dict[str, str] = option(attrs.Factory(dict), help="Of libraries.")

    @classmethod
    def of(
        cls,
        document: Mapping[str, Any],
        settings: Mapping[str, Any],
        components: Iterable[Component],
        versions: dict[str, str],
    ) -> Provenance:
        """`settings` are those of `document`, resolved. Every file that they name must exist."""
        inputs: dict[str, str] = {}
        sections = {}
        for key, value in settings.items():
            with blamed_on(document, key):
                sections[key] = _text_hash(json.dumps(_without_paths(value, key, inputs)))
        code = {"shic": _text_hash(package_hash("shic"))} | {
            one.provider.name: _text_hash(one.provider.code_hash())
            for one in components
            if one.provider
        }
        return cls(settings=sections, inputs=inputs, code=code, versions=versions)

    def compare(self, earlier: Provenance, runtime: Runtime, expects_same: bool) -> None:
        changes = ", ".join(self.changes_since(earlier))
        same = self.metrics == earlier.metrics
        verdict = f"metrics.tsv {'is identical to' if same else 'differs from'} the earlier run's. "
        causes = (
            f"Changed since that run: {changes}." if changes else "Nothing recorded has changed."
        )
        if not same and not changes:
            causes += " Suspect another processor, or a plugin that ignores its seed."
        message = (verdict if self.metrics else "") + causes
        if (expects_same or not changes) and not same:
            runtime.warn("not_reproduced", message)
        else:
            runtime.tell(message)

    def changes_since(self, earlier: Provenance) -> list[str]:
        kinds = {
            "the setting '{}'": (earlier.settings, self.settings),
            "the file of '{}'": (earlier.inputs, self.inputs),
            "the code of '{}'": (earlier.code, self.code),
            "the version of {} (from {} to {})": (earlier.versions, self.versions),
        }
        return [
            phrase.format(name, then.get(name, "none"), now.get(name, "none"))
            for phrase, (then, now) in kinds.items()
            for name in then | now
            if then.get(name) != now.get(name)
        ]


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_HASH_DIGITS]


def _without_paths(value: Any, key: str, inputs: dict[str, str]) -> Any:
    """Move files' hashes into `inputs`, so that a file which has only moved is no change."""
    if isinstance(value, Mapping):
        return {name: _without_paths(item, f"{key}.{name}", inputs) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_paths(item, f"{key}.{i + 1}", inputs) for i, item in enumerate(value)]
    if isinstance(value, float) and value.is_integer():
        return int(value)  # A default of 0 is read back as 0.0.
    if not isinstance(value, str) or not Path(value).is_absolute():
        return value
    path = Path(value)
    if path.is_file():
        inputs[key] = file_hash(path)
    else:  # A folder of files, or their shared prefix.
        parts = path.iterdir() if path.is_dir() else path.parent.glob(f"{glob.escape(path.name)}.*")
        hashes = {f"{key}/{one.name}": file_hash(one) for one in sorted(parts) if one.is_file()}
        if not hashes and not path.exists():
            raise ShicError(f"{path} does not exist. Correct '{key}'.")
        inputs |= hashes
    return None
