"""A Bloom filter of every four consecutive bytes of some texts. Stored filters depend on all that is here."""

import struct
from collections.abc import Iterable

#: A fifth of the bits are then set, so each four bytes that are missing pass with that probability.
_BITS_PER_GRAM = 4
#: A filter that every text passes.
ANY_TEXT = b"\xff"


def make(texts: Iterable[str]) -> bytes:
    hashes = _hashes(" ".join(texts))
    size = len(hashes) * _BITS_PER_GRAM // 8 + 1
    bloom = bytearray(size)
    for value in hashes:
        bloom[(value >> 3) % size] |= 1 << (value & 7)
    return bytes(bloom)


def probes(text: str) -> list[tuple[int, int]]:
    """The bits that a filter has if it has the text: each one's byte, modulo the filter's size, and its mask."""
    return [(value >> 3, 1 << (value & 7)) for value in sorted(_hashes(text))]


def _hashes(text: str) -> list[int]:
    data, grams = _folded(text).encode(errors="replace"), set[int]()
    for offset in range(min(4, len(data))):
        grams.update(struct.unpack_from(f"<{(len(data) - offset) // 4}I", data, offset))
    return [gram * 0x9E3779B1 >> 20 & 0x7FFFFFFF for gram in grams]


def _folded(text: str) -> str:
    """Texts that a search takes for equal, on either database and in any locale, become equal."""
    return " ".join(text.replace("İ", "I").upper().casefold().split())
