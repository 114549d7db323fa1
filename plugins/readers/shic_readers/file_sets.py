"""Formats of three files with one prefix: genotypes, variants and samples."""

from __future__ import annotations

from pathlib import Path

import attrs

from shic import ShicError


@attrs.frozen
class FileSet:
    name: str
    suffixes: tuple[tuple[str, ...], ...]
    """The spellings of each file's."""

    def accepts(self, data: object) -> bool:
        """Any of the files, or their prefix."""
        if not isinstance(data, Path) or not data.name:
            return False
        if self._prefix(data) != data:
            return data.is_file()
        return not data.exists() and any(path.is_file() for path in self._spellings(data, 0))

    def members(self, path: Path) -> list[Path]:
        found = []
        for kind in range(len(self.suffixes)):
            spellings = self._spellings(self._prefix(path), kind)
            existing = [path] if path in spellings else list(filter(Path.is_file, spellings))
            if not existing:
                needed = ", ".join(suffixes[0] for suffixes in self.suffixes)
                raise ShicError(f"{spellings[0]} does not exist. {self.name} needs: {needed}.")
            found.append(existing[0])
        return found

    def _prefix(self, path: Path) -> Path:
        endings = (one for kind in self.suffixes for one in kind if path.name.endswith(one))
        return path.with_name(path.name.removesuffix(next(endings, "")) or path.name)

    def _spellings(self, prefix: Path, kind: int) -> list[Path]:
        return [Path(f"{prefix}{suffix}") for suffix in self.suffixes[kind]]


def _or_gzipped(*suffixes: str) -> tuple[str, ...]:
    return tuple(suffix + zipped for suffix in suffixes for zipped in ("", ".gz"))


PLINK_1 = FileSet("PLINK 1", ((".bed",), _or_gzipped(".bim"), _or_gzipped(".fam")))
PLINK_2 = FileSet(
    "PLINK 2", ((".pgen",), (*_or_gzipped(".pvar"), ".pvar.zst"), _or_gzipped(".psam"))
)
EIGENSTRAT = FileSet(
    "EIGENSTRAT",
    (
        _or_gzipped(".geno", ".tgeno", ".eigenstratgeno", ".packedancestrymapgeno"),
        _or_gzipped(".snp"),
        _or_gzipped(".ind"),
    ),
)
