"""Checks of a VCF's two ends, for faults that htslib passes over or cannot explain."""

import gzip
import re
from pathlib import Path

from shic.files.streams import GZIP_MAGIC, damaged, open_bytes
from shic.utils.errors import ShicError

BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")

_TAIL_BYTES = 1 << 17


def check_start(path: Path) -> None:
    with open_bytes(path) as stream:
        opening = stream.read(3)
    if opening == b"\xef\xbb\xbf":
        raise ShicError(
            f"{path} starts with a byte-order mark, which VCF forbids. Save it without."
        )


def check_end(path: Path, samples: int) -> None:
    """htslib accepts a file that is cut between two blocks, or within its last line."""
    with path.open("rb") as stream:
        opening = stream.read(len(BGZF_END))
        stream.seek(max(0, path.stat().st_size - _TAIL_BYTES - 100 * samples))
        tail = stream.read()
    if opening.startswith(GZIP_MAGIC):
        if opening[10:16] != BGZF_END[10:16]:
            return  # Plain gzip has a checksum, which is tested on reading.
        if not tail.endswith(BGZF_END):
            raise damaged(path, "its end-of-file marker is missing")
        tail = _last_blocks(tail)
    with open_bytes(path) as content:
        is_text = content.read(2) == b"##"
    *before, last_line = tail.split(b"\n")
    if is_text and before and last_line.strip() and not last_line.startswith(b"#"):
        calls = _calls(last_line)
        # The last sample may be the only haploid, as on X. Then it was so a line earlier.
        others = calls[:-1] + ([] if before[-1].startswith(b"#") else _calls(before[-1])[-1:])
        if len(calls) < samples or len(calls[-1]) < min(map(len, others), default=1):
            raise damaged(path, "its last line is incomplete")


def _calls(line: bytes) -> list[bytes]:
    return [cell.partition(b":")[0] for cell in line.rstrip(b"\r").split(b"\t")[9:]]


def _last_blocks(tail: bytes) -> bytes:
    starts = [match.start() for match in re.finditer(re.escape(BGZF_END[:16]), tail)]
    try:
        return gzip.decompress(tail[starts[-4:][0] :])
    except Exception:  # Damage is reported, with its place, when the records are read.
        return b""
